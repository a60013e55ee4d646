// `codemode serve`: an MCP server in front of the configured ones. Stdout holds the protocol and nothing else.
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Invocation } from "../commands.ts";
import { aborted, say, withServers } from "../context.ts";
import { outputLost } from "../streams.ts";
import { ClientSession } from "./client-session.ts";
import { Gateway } from "./gateway.ts";

export default function serve(invocation: Invocation): Promise<number> {
  return withServers(invocation, say, async (context) => {
    const { http } = invocation.options;
    const gateway = new Gateway(context);
    if (http !== undefined) {
      await (await import("./http.ts")).serveHttp(Number(http), gateway, context.signal);
      return 0;
    }
    const session = new ClientSession(gateway, "stdio");
    const connection = serveStdio(({ era }) => session.createServer(era));
    const inputEnded = new Promise((resolve) => process.stdin.once("end", resolve).once("close", resolve));
    await Promise.race([inputEnded, aborted(outputLost), aborted(context.signal)]);
    await connection.close();
    await session.close();
    return 0;
  });
}
