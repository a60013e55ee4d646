// What belongs to one client: its host, and with that its store and its grants.
import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  Server,
  type ServerContext,
  type Tool,
} from "@modelcontextprotocol/server";
import type { ToolResult } from "../../api/extension.ts";
import { isObject } from "../../base/json.ts";
import { PRODUCT } from "../../base/product.ts";
import { readSettings } from "../../base/settings.ts";
import type { CallOptions } from "../../core/call-scope.ts";
import { createHost } from "../../core/create-host.ts";
import type { Host } from "../../core/host.ts";
import { SessionLog } from "../../core/session-log.ts";
import { TOOL_NAME } from "../../extensions/codemode/prompt/texts.ts";
import type { WorkerPool } from "../../vm/pool.ts";
import type { CommandContext } from "../context.ts";
import { progressText } from "../progress.ts";
import { askDuringCall, ParkedCalls } from "./elicitation.ts";

/** How long after our start a tool list waits for servers: briefly for their descriptions, longer for declared tools. */
const LIST_WAIT_MS = { brief: 2000, long: 10_000 };

export interface SessionOptions {
  /** False for requests that belong to no session, which share one host and must leave nothing in it. */
  isKept: boolean;
}

function reportProgress(
  { mcpReq }: ServerContext,
  sent: { count: number },
  partial: ToolResult,
  toolName: string,
): void {
  const progressToken = mcpReq._meta?.progressToken;
  if (progressToken === undefined) return;
  // The figures of calls that run side by side would not rise steadily, as the protocol asks, so they go in the message.
  const params = { progressToken, progress: ++sent.count, message: progressText(partial, toolName) };
  mcpReq.notify({ method: "notifications/progress", params }).catch(() => {});
}

export class ClientSession {
  readonly #context: CommandContext;
  readonly #host: Host;
  readonly #isKept: boolean;
  readonly #listWaitMs: number;
  readonly #parked = new ParkedCalls();
  #announced: string | undefined;

  constructor(context: CommandContext, pool: WorkerPool, { isKept }: SessionOptions) {
    const { config, hostOptions } = context;
    const session = isKept ? new SessionLog() : undefined;
    const declaresTools = config.servers.some(({ exposure, toolExposure = {} }) =>
      [exposure, ...Object.values(toolExposure)].includes("direct"),
    );
    this.#context = context;
    this.#isKept = isKept;
    this.#host = createHost({
      ...hostOptions,
      session,
      keepsHistory: false,
      keepsGrants: isKept,
      codemode: { pool },
    });
    this.#listWaitMs =
      declaresTools || readSettings(config.codemode).settings.needsServers ? LIST_WAIT_MS.long : LIST_WAIT_MS.brief;
  }

  /** Calls `notify` whenever the tool list that the client was given is no longer true. */
  onListChanged(notify: () => unknown): () => void {
    return this.#context.servers.onChange(async () => {
      if (this.#announced === undefined) return;
      const current = JSON.stringify(await this.#tools());
      if (current === this.#announced) return;
      this.#announced = current;
      await Promise.resolve(notify()).catch(() => {});
    });
  }

  createServer(era: "legacy" | "modern"): Server {
    const server = new Server(PRODUCT, { capabilities: { tools: { listChanged: true } } });
    if (this.#isKept) server.onclose = this.onListChanged(() => server.sendToolListChanged());
    server.setRequestHandler("tools/list", async () => {
      await this.#serversStarted();
      const tools = await this.#tools();
      this.#announced = JSON.stringify(tools);
      return { tools };
    });
    server.setRequestHandler("tools/call", ({ params: { name, arguments: args } }, request) => {
      const envelope: Record<string, unknown> | undefined = request.mcpReq.envelope;
      const capabilities =
        era === "modern"
          ? (envelope?.[CLIENT_CAPABILITIES_META_KEY] as ClientCapabilities)
          : server.getClientCapabilities();
      const elicitation = capabilities?.elicitation;
      const canAsk = !!elicitation && (!!elicitation.form || !elicitation.url);
      const sent = { count: 0 };
      const call = (current: () => ServerContext, options: CallOptions) =>
        this.#call(name, args, {
          ...options,
          onUpdate: (partial, toolName) => reportProgress(current(), sent, partial, toolName),
        });
      if (canAsk && era === "modern") return this.#parked.serve(request, this.#isKept, call);
      return call(() => request, {
        signal: request.mcpReq.signal,
        approver: canAsk ? askDuringCall(request, this.#isKept) : undefined,
      });
    });
    return server;
  }

  async close(): Promise<void> {
    this.#parked.close();
    await this.#host.close();
  }

  #serversStarted(): Promise<void> {
    return this.#context.servers.started(this.#listWaitMs - 1000 * process.uptime());
  }

  /** An MCP server has no prompt of its own, so the sections go in the tool's description. */
  async #tools(): Promise<Tool[]> {
    const { tools, sections } = await this.#host.offer();
    return tools.map(({ name, description, parameters, annotations }) => ({
      name,
      description: name === TOOL_NAME ? [description, ...Object.values(sections)].join("\n") : description,
      inputSchema: parameters as Tool["inputSchema"],
      annotations,
    }));
  }

  async #call(name: string, args: unknown, options: CallOptions): Promise<CallToolResult> {
    if (!this.#host.getActiveTools().includes(name)) await this.#serversStarted();
    const { content, structuredContent, isError } = await this.#host.callTool(name, args, options);
    // A declared tool of another server answers with that server's whole result.
    return isObject(structuredContent) ? (structuredContent as CallToolResult) : { content, isError };
  }
}
