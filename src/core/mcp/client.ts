// One live connection through the official SDK. Loaded only when there is a server.
import {
  Client,
  deserializeMessage,
  type JSONRPCMessage,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  StreamableHTTPClientTransport,
  serializeMessage,
  type Transport,
} from "@modelcontextprotocol/client";
import * as z from "zod/mini";
import type { JsonObject } from "../../base/json.ts";
import { PRODUCT } from "../../base/product.ts";
import type { ServerProcess } from "./server-process.ts";

/** The SDK's own result schemas would fail a whole list for one bad tool, and drop a result after its tool has run. */
const anyResult = z.looseObject({});
const toolPage = z.object({ tools: z.array(z.unknown()), nextCursor: z.nullish(z.string()) });

export interface Progress {
  progress: number;
  total?: number;
  message?: string;
}

export interface ConnectionOptions {
  target: ServerProcess | { url: string; headers: Record<string, string> };
  timeoutMs: number;
  signal: AbortSignal;
  pin?: string;
  onToolsChanged(): void;
  onNoise(line: string): void;
}

class ProcessTransport implements Transport {
  onmessage?: (message: JSONRPCMessage) => void;
  onclose?: () => void;
  readonly #process: ServerProcess;
  readonly #onNoise: (line: string) => void;

  constructor(process: ServerProcess, onNoise: (line: string) => void) {
    this.#process = process;
    this.#onNoise = onNoise;
  }

  async start(): Promise<void> {
    void this.#process.ended.then(() => this.onclose?.());
    this.#process.onLine((line) => {
      let message: JSONRPCMessage;
      try {
        message = deserializeMessage(line);
      } catch {
        if (line.trim() !== "") this.#onNoise(line);
        return;
      }
      this.onmessage?.(message);
    });
  }

  async send(message: JSONRPCMessage): Promise<void> {
    this.#process.write(serializeMessage(message));
  }

  close(): Promise<void> {
    return this.#process.stop();
  }
}

/** Whether the server answered, with an error. After any other failure it is unknown whether it acted. */
export const isRefusal = (error: unknown): boolean => error instanceof ProtocolError;

export const isTimeout = (error: unknown): boolean =>
  error instanceof SdkError && error.code === SdkErrorCode.RequestTimeout;

export class Connection {
  readonly #client: Client;
  readonly #transport: Transport;
  readonly #options: ConnectionOptions;

  constructor(options: ConnectionOptions) {
    const { target, pin, onToolsChanged, onNoise } = options;
    this.#options = options;
    this.#transport =
      "url" in target
        ? new StreamableHTTPClientTransport(new URL(target.url), { requestInit: { headers: target.headers } })
        : new ProcessTransport(target, onNoise);
    // No capabilities: given roots, a server may drop the folders that it was configured with.
    this.#client = new Client(PRODUCT, {
      versionNegotiation: { mode: pin ? { pin } : "legacy" },
      listChanged: { tools: { autoRefresh: false, debounceMs: 0, onChanged: onToolsChanged } },
    });
  }

  get about(): { product?: string; instructions?: string } {
    return { product: this.#client.getServerVersion()?.name, instructions: this.#client.getInstructions() };
  }

  open(): Promise<void> {
    const { timeoutMs: timeout, signal } = this.#options;
    return this.#client.connect(this.#transport, { timeout, signal });
  }

  async listTools(): Promise<unknown[]> {
    if (!this.#client.getServerCapabilities()?.tools) return [];
    const { timeoutMs: timeout, signal } = this.#options;
    const [pages, cursors] = [[] as unknown[][], new Set<string | undefined>()];
    for (let cursor: string | undefined; !cursors.has(cursor); ) {
      cursors.add(cursor);
      const page = await this.#client.request({ method: "tools/list", params: { cursor } }, toolPage, {
        timeout,
        signal,
      });
      pages.push(page.tools);
      cursor = page.nextCursor || undefined;
    }
    return pages.flat();
  }

  callTool(
    name: string,
    args: JsonObject,
    signal: AbortSignal | undefined,
    onprogress: (progress: Progress) => void,
  ): Promise<JsonObject> {
    const options = { signal, timeout: this.#options.timeoutMs, onprogress, resetTimeoutOnProgress: true };
    return this.#client.request({ method: "tools/call", params: { name, arguments: args } }, anyResult, options);
  }

  async close(): Promise<void> {
    const transport = this.#transport;
    if (transport instanceof StreamableHTTPClientTransport) {
      await Promise.race([
        transport.terminateSession().catch(() => {}),
        new Promise((resolve) => setTimeout(resolve, 500).unref()),
      ]);
    }
    await this.#client.close();
  }
}
