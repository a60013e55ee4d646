// What belongs to one client: its host, with its store and grants, its calls in progress, and what it has yet to hear.
import { isDeepStrictEqual } from "node:util";
import {
  type CallToolResult,
  type GetPromptResult,
  ProtocolError,
  ProtocolErrorCode,
  Server,
} from "@modelcontextprotocol/server";
import { textBlock } from "../../base/content.ts";
import type { JsonObject } from "../../base/json.ts";
import { PRODUCT } from "../../base/product.ts";
import type { Host } from "../../core/host.ts";
import { LinearSession } from "../../core/linear-session.ts";
import { askerOf } from "./asking.ts";
import type { Conversation } from "./conversation.ts";
import { Conversations } from "./conversations.ts";
import type { Gateway, Lists } from "./gateway.ts";
import { Handover } from "./handover.ts";
import { type Era, peerOf } from "./peer.ts";
import { callTool, type Finished, resultFor } from "./tool-call.ts";
import { Unheard } from "./unheard.ts";

const TOO_LATE =
  "This answer came after its call had ended. The call was not run again, and what it did is not undone.";

/** What a session lasts for. The requests that belong to none share one, and must leave nothing in it. */
type Span = "stdio" | "http" | "request";

export class ClientSession {
  readonly #gateway: Gateway;
  readonly #host: Host;
  readonly #span: Span;
  readonly #session: LinearSession | undefined;
  readonly #calls = new Conversations<Finished>((finished) => this.#unheard?.add(finished));
  readonly #prompts = new Conversations<JsonObject>();
  readonly #unheard: Unheard | undefined;
  /** The lists as the client last got them, or was told to get them. */
  readonly #known: Partial<Lists> = {};
  #takingOver: Promise<void> | undefined;

  constructor(gateway: Gateway, span: Span) {
    this.#gateway = gateway;
    this.#span = span;
    this.#session = span === "request" ? undefined : new LinearSession();
    this.#host = gateway.openHost(this.#session);
    this.#unheard = this.#session && new Unheard(this.#host);
  }

  get isIdle(): boolean {
    return this.#calls.isIdle && this.#prompts.isIdle;
  }

  /** Calls back whenever a list that the client was given is no longer true. */
  onListChanged(notify: Record<keyof Lists, () => unknown>): () => void {
    return this.#gateway.onChange(async () => {
      for (const kind of Object.keys(this.#known) as (keyof Lists)[]) {
        const before = this.#known[kind];
        if (isDeepStrictEqual(before, await this.#list(kind))) continue;
        await Promise.resolve(notify[kind]()).catch(() => {});
      }
    });
  }

  async createServer(era: Era): Promise<Server> {
    const server = new Server(PRODUCT, {
      capabilities: { tools: { listChanged: true }, prompts: { listChanged: true } },
      instructions: await this.#gateway.instructions(),
    });
    if (this.#session) {
      server.onclose = this.onListChanged({
        tools: () => server.sendToolListChanged(),
        prompts: () => server.sendPromptListChanged(),
      });
    }
    const started = () => this.#gateway.started();
    server.setRequestHandler("tools/list", () => started().then(async () => ({ tools: await this.#list("tools") })));
    server.setRequestHandler("prompts/list", () =>
      started().then(async () => ({ prompts: await this.#list("prompts") })),
    );
    server.setRequestHandler("tools/call", ({ params: { name, arguments: args = {} } }, request) =>
      this.#calls.serve(
        peerOf(server, era, request),
        request,
        (conversation) => this.#call(conversation, name, args),
        (finished) => this.#deliver(finished),
      ),
    );
    server.setRequestHandler("prompts/get", ({ params: { name, arguments: args = {} } }, request) =>
      this.#prompts.serve(
        peerOf(server, era, request),
        request,
        (conversation) => this.#getPrompt(conversation, name, args),
        (prompt) => {
          if (!prompt) throw new Error(TOO_LATE);
          return prompt as GetPromptResult;
        },
      ),
    );
    return server;
  }

  async close(): Promise<void> {
    await Promise.all([this.#calls.close(), this.#prompts.close()]);
    await this.#host.close();
    this.#unheard?.close();
  }

  async #list<Kind extends keyof Lists>(kind: Kind): Promise<Lists[Kind]> {
    const list = (await this.#gateway.lists())[kind];
    this.#known[kind] = list;
    return list;
  }

  async #call(conversation: Conversation, name: string, args: JsonObject): Promise<Finished> {
    this.#gateway.configWatch.check();
    this.#takingOver ??= this.#takeOver(conversation.peer.client);
    await this.#takingOver;
    // A script that was left behind must have ended before this one can have its store or resume it.
    if (this.#session) await this.#calls.moveOn(conversation.signal);
    if (!this.#host.getActiveTools().includes(name)) await this.#gateway.started();
    return callTool(this.#host, conversation, name, args);
  }

  async #getPrompt(conversation: Conversation, name: string, args: JsonObject): Promise<JsonObject> {
    await this.#gateway.started();
    if (!(await this.#gateway.lists()).prompts.some((prompt) => prompt.name === name))
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no prompt ${name}`);
    return this.#gateway.servers.getPrompt(name, args, { signal: conversation.signal, ask: askerOf(conversation) });
  }

  /** Over HTTP nothing tells which earlier session was the same client's. */
  async #takeOver(client: string | undefined): Promise<void> {
    if (this.#span !== "stdio" || !this.#session) return;
    await this.#unheard?.continueFrom(new Handover(this.#session, client, () => this.#gateway.config), this.#session);
  }

  #deliver(finished: Finished | undefined): CallToolResult {
    const result = finished?.result ?? { content: [textBlock(TOO_LATE)], isError: true };
    return resultFor(result, [...(finished?.notes ?? []), ...(this.#unheard?.take(finished) ?? [])]);
  }
}
