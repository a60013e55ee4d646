// Messages as lines on a server's standard input and output.
import {
  type JSONRPCMessage,
  parseJSONRPCMessage,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import { parseExactJson } from "../../../base/json.ts";
import type { ServerProcess } from "./server-process.ts";
import type { Wire, WireEvents } from "./wire.ts";

export function stdioWire(process: ServerProcess, { onNoise }: WireEvents): Wire {
  const transport: Transport = {
    async start() {
      void process.ended.then(() => transport.onclose?.());
      process.onLine((line) => {
        let message: JSONRPCMessage;
        try {
          message = parseJSONRPCMessage(parseExactJson(line));
        } catch {
          if (line.trim() !== "") onNoise(line);
          return;
        }
        transport.onmessage?.(message);
      });
    },
    send: async (message) => process.write(serializeMessage(message)),
    close: () => process.stop(),
  };
  return { transport };
}
