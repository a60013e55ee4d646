// One live connection through the official SDK, in either protocol generation. Loaded only when a server starts.
import { setTimeout as sleep } from "node:timers/promises";
import { Client, ProtocolError, RELATED_TASK_META_KEY, type RequestOptions } from "@modelcontextprotocol/client";
import { TasksClientExtension } from "@modelcontextprotocol/client/ext/tasks";
import * as z from "zod/mini";
import { isObject, type JsonObject } from "../../base/json.ts";
import { MAX_TIMER_MS } from "../../base/limits.ts";
import { PRODUCT } from "../../base/product.ts";
import { until } from "../../base/until.ts";
import { askFor, type Caller, Exchange } from "./exchange.ts";
import { ServerFault } from "./faults.ts";
import type { Listing, ServerTool } from "./listing.ts";
import type { Answer, Question } from "./questions.ts";
import { readPrompts, readTools } from "./read-lists.ts";
import { resultOfTask } from "./tasks.ts";
import { paramHeaders } from "./transports/param-headers.ts";
import type { Wire } from "./transports/wire.ts";

/** The SDK's own result schemas would fail a whole list for one bad tool, and drop a result after its tool has run. */
const anyResult = z.looseObject({});
const MAX_INPUT_ROUNDS = 100;
/** Between the rounds of a server that asks only to be asked again. */
const INPUT_PACE_MS = 250;
const LEAVE_WAIT_MS = 500;
const RELISTEN_MS = { first: 500, most: 30_000 };
/** What a bridge answers when it has given up on the server behind it. */
const GAVE_UP = /request timed out|connection closed/i;

export interface ConnectionOptions {
  wire: Wire;
  isRemote: boolean;
  canAsk: boolean;
  pin: string | undefined;
  timeoutMs: number;
  startupTimeoutMs: number;
  onListChanged(): void;
  onWarning(problem: string): void;
}

function asFault(error: unknown): unknown {
  if (!(error instanceof ProtocolError)) return error;
  const { code, message, data } = error;
  const pages = isObject(data) && Array.isArray(data.elicitations) ? data.elicitations : [];
  const said = [message, ...pages.map((page) => `The user must open ${page?.url}`)].join(". ");
  const hasGivenUp = (code === -32000 || code === -32001) && GAVE_UP.test(message);
  return new ServerFault(said, { outcome: hasGivenUp ? "unknown" : "refused" }, { code });
}

export class Connection {
  readonly #client: Client;
  readonly #options: ConnectionOptions;
  readonly #open = new Set<Exchange>();
  readonly #closed = new AbortController();
  #onIdle: (() => void) | undefined;

  constructor(options: ConnectionOptions) {
    const { pin, canAsk, onListChanged, onWarning } = options;
    this.#options = options;
    this.#client = new Client(PRODUCT, {
      // No roots: given them, a server may drop the folders that it was configured with.
      capabilities: canAsk ? { elicitation: { form: {}, url: {} } } : {},
      extensions: pin ? [new TasksClientExtension()] : [],
      versionNegotiation: { mode: pin ? { pin } : "legacy" },
      logger: { warn: (problem) => onWarning(String(problem)) },
    });
    this.#client.setNotificationHandler("notifications/tools/list_changed", onListChanged);
    this.#client.setNotificationHandler("notifications/prompts/list_changed", onListChanged);
    if (!canAsk) return;
    this.#client.setRequestHandler("elicitation/create", async ({ params }, { mcpReq }) => {
      const task = params._meta?.[RELATED_TASK_META_KEY];
      const answer = await this.#ask(params as Question["params"], mcpReq.signal);
      return { ...answer, ...(task && { _meta: { [RELATED_TASK_META_KEY]: task } }) } as never;
    });
  }

  get product(): string | undefined {
    return this.#client.getServerVersion()?.name;
  }

  async open(signal: AbortSignal): Promise<void> {
    const { wire, pin, startupTimeoutMs } = this.#options;
    await this.#exchange({ signal }, startupTimeoutMs, ({ signal }) =>
      until(signal, this.#client.connect(wire.transport, { timeout: MAX_TIMER_MS, signal })).catch((error) =>
        Promise.reject(wire.fault ?? asFault(error)),
      ),
    );
    if (pin) void this.#listen();
  }

  list(signal: AbortSignal): Promise<Listing> {
    const { tools, prompts, resources } = this.#client.getServerCapabilities() ?? {};
    const instructions = this.#client.getInstructions();
    return this.#exchange({ signal }, this.#options.startupTimeoutMs, async (exchange) => ({
      instructions,
      description: this.#client.getServerVersion()?.description,
      hasResources: !!resources,
      tools: await readTools(tools ? await this.#listTools(exchange) : []),
      // Its tools are of use without them.
      prompts: await readPrompts(prompts ? await this.#allPages(exchange, "prompts").catch(() => []) : []),
    }));
  }

  request(method: string, params: JsonObject, caller: Caller): Promise<JsonObject> {
    return this.#exchange(caller, this.#options.timeoutMs, (exchange) => this.#converse(exchange, method, params));
  }

  callTool(tool: ServerTool, args: JsonObject, caller: Caller): Promise<JsonObject> {
    const { isRemote, pin, timeoutMs } = this.#options;
    const asksForTask = !pin && tool.execution?.taskSupport === "required";
    const params = { name: tool.name, arguments: args, ...(asksForTask && { task: {} }) };
    return this.#exchange(caller, timeoutMs, async (exchange) => {
      const headers = isRemote ? await paramHeaders(tool, args) : undefined;
      const result = await this.#converse(exchange, "tools/call", params, headers);
      const task = result.resultType === "task" ? result : asksForTask && result.task;
      if (!task) return result;
      return resultOfTask(task, {
        exchange,
        isInline: !!pin,
        send: (method, params) => this.#send(exchange, method, params),
        answer: (requests) => this.#answer(exchange, requests),
        cancel: (taskId) => void this.request("tasks/cancel", { taskId }, {}).catch(() => {}),
      });
    });
  }

  /** Resolves when no request waits for an answer. */
  async idle(): Promise<void> {
    const earlier = this.#onIdle;
    if (this.#open.size > 0) await new Promise<void>((resolve) => (this.#onIdle = () => resolve(earlier?.())));
  }

  async close(): Promise<void> {
    if (this.#closed.signal.aborted) return;
    this.#closed.abort();
    const { wire } = this.#options;
    await until(AbortSignal.timeout(LEAVE_WAIT_MS), wire.leave?.() ?? Promise.resolve()).catch(() => {});
    await wire.transport.close();
  }

  async #exchange<Value>(caller: Caller, ms: number, run: (exchange: Exchange) => Promise<Value>): Promise<Value> {
    const exchange = new Exchange(caller, ms);
    this.#open.add(exchange);
    try {
      return await run(exchange);
    } catch (error) {
      throw exchange.signal.reason ?? error;
    } finally {
      exchange.end();
      this.#open.delete(exchange);
      if (this.#open.size === 0) this.#onIdle?.();
    }
  }

  #send(exchange: Exchange, method: string, params: JsonObject, headers?: RequestOptions["headers"]) {
    if (!this.#client.transport) {
      const traits = { isExpired: this.#options.isRemote };
      return Promise.reject(new ServerFault("the connection has closed", { outcome: "unsent" }, traits));
    }
    const { signal, caller, report } = exchange;
    const onprogress = caller.onProgress && report;
    const options = { signal, headers, onprogress, timeout: MAX_TIMER_MS, allowInputRequired: true };
    const send = (): Promise<JsonObject> => this.#client.request({ method, params }, anyResult, options);
    return (this.#options.wire.during?.(exchange, send) ?? send()).catch((error) => Promise.reject(asFault(error)));
  }

  /** In the stateless protocol a server asks by answering that it needs input, and gets the request again with it. */
  async #converse(exchange: Exchange, method: string, params: JsonObject, headers?: RequestOptions["headers"]) {
    let result = await this.#send(exchange, method, params, headers);
    for (let rounds = 0; result.resultType === "input_required"; rounds++) {
      if (rounds === MAX_INPUT_ROUNDS) throw new Error(`it still asked for input after ${rounds} rounds`);
      const inputResponses = await until(exchange.signal, this.#answer(exchange, result.inputRequests as JsonObject));
      if (Object.keys(inputResponses).length === 0) await sleep(INPUT_PACE_MS, undefined, { signal: exchange.signal });
      const again = { ...params, inputResponses, requestState: result.requestState };
      result = await this.#send(exchange, method, again, headers);
    }
    return result;
  }

  async #answer(exchange: Exchange, requests: JsonObject): Promise<JsonObject> {
    const answers: [string, Answer][] = [];
    for (const [key, request] of Object.entries(requests)) {
      const { method, params } = Object(request);
      if (method !== "elicitation/create") throw new Error(`it asked for ${method}, which codemode does not offer`);
      answers.push([key, await askFor([exchange], params)]);
    }
    return Object.fromEntries(answers);
  }

  /** In the earlier protocol a question names no request, and only a request's own stream tells whose it is. */
  async #ask(params: Question["params"], withdrawn: AbortSignal): Promise<Answer> {
    const current = this.#options.wire.current?.();
    const exchanges = [...this.#open].filter((each) => (current ? each === current : each.caller.ask));
    const sessions = new Set(exchanges.map(({ caller }) => caller.session));
    if (sessions.size === 1) return askFor(exchanges, params, withdrawn);
    const when = sessions.size === 0 ? "outside any call" : "while several sessions were calling it";
    this.#options.onWarning(`it asked a question ${when}, so there was no telling whom to ask`);
    return { action: "cancel" };
  }

  async #listTools(exchange: Exchange): Promise<unknown[]> {
    if (!this.#options.pin || !this.#options.isRemote) return this.#allPages(exchange, "tools");
    // The SDK leaves out tools whose `x-mcp-header` is invalid, as this generation demands.
    const options = { signal: exchange.signal, timeout: MAX_TIMER_MS, cacheMode: "bypass" } as const;
    return (await this.#client.listTools(undefined, options)).tools;
  }

  async #allPages(exchange: Exchange, kind: "tools" | "prompts"): Promise<unknown[]> {
    const [pages, cursors] = [[] as unknown[][], new Set<unknown>()];
    for (let cursor: unknown; !cursors.has(cursor); ) {
      cursors.add(cursor);
      const { [kind]: items, nextCursor } = await this.#send(exchange, `${kind}/list`, { cursor });
      if (!Array.isArray(items)) throw new Error(`its answer to ${kind}/list has no list of ${kind}`);
      pages.push(items);
      cursor = nextCursor || undefined;
    }
    return pages.flat();
  }

  /** In the stateless protocol, changes come on a stream that we open, and open again when it ends. */
  async #listen(): Promise<void> {
    const { tools, prompts } = this.#client.getServerCapabilities() ?? {};
    const filter = { toolsListChanged: tools?.listChanged, promptsListChanged: prompts?.listChanged };
    if (!Object.values(filter).includes(true)) return;
    const { signal } = this.#closed;
    for (let [delayMs, isFirst] = [RELISTEN_MS.first, true]; !signal.aborted; isFirst = false) {
      const openedAt = Date.now();
      const subscription = await this.#client.listen(filter).catch(() => undefined);
      if (subscription && !isFirst) this.#options.onListChanged();
      await subscription?.closed;
      if (Date.now() - openedAt > RELISTEN_MS.most) delayMs = RELISTEN_MS.first;
      await sleep(delayMs, undefined, { signal, ref: false }).catch(() => {});
      delayMs = Math.min(2 * delayMs, RELISTEN_MS.most);
    }
  }
}
