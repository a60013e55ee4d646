// A small Pi-style host for one session. It has no model: whoever embeds it sends the loadout and makes the calls.
import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import type { ExtensionApi, Handler, HostEvents, Loadout, ToolResult } from "../api/extension.ts";
import type { Namespace, PendingNamespace } from "../api/tool.ts";
import type { Approvals } from "./approvals.ts";
import { type CallOptions, CallScope } from "./call-scope.ts";
import { CapturedTools } from "./captured-tools.ts";
import { type Configuration, type Handlers, noHandlers, type OwnHandlers } from "./handlers.ts";
import type { NestedCalls } from "./nested-tool-calls.ts";
import { notRun } from "./pipeline.ts";
import { exposureOf, type HostTool, Registry, Snapshot } from "./registry.ts";
import type { Session } from "./session-log.ts";
import { Told } from "./told.ts";

export interface HostOptions {
  cwd?: string;
  /** Extensions read their own sections of this, such as `codemode`. */
  settings?: { codemode?: unknown };
  /** Without one, nothing outlasts a call. */
  session?: Session;
  /** Whether the session gets each call's arguments and result, and not only its id. On by default. */
  keepsHistory?: boolean;
  /** Whether the tools stay as they were at `beginPrompt` until the next one. */
  holdsCatalog?: boolean;
  /** Judges each call before any hook sees it. */
  approvals?: Approvals;
}

export interface CallResult extends ToolResult {
  isError: boolean;
  /** Absent when the tool did not run. */
  durationMs?: number;
  nestedCalls?: NestedCalls;
  /** The session entry that records the call. */
  entryId?: string;
}

/** What to send the model: the tools that it may call, and sections for its system prompt by tag. */
export interface Offer {
  tools: Pick<HostTool, "name" | "description" | "parameters" | "annotations">[];
  sections: Record<string, string>;
  /** A message to send after the prompt: the declarations of the tools that it asks for. */
  briefing?: string;
}

export interface PromptOptions {
  /** The texts that the model's context still holds. By default, every briefing and result of the session's branch. */
  context?: readonly string[];
}

export class Host implements ExtensionApi {
  readonly registry = new Registry();
  #options: HostOptions;
  readonly #handlers = noHandlers();
  readonly #sequential = pLimit(1);
  readonly #told: Told;
  #held: Snapshot | undefined;
  #shared: Host | undefined;

  constructor(options: HostOptions = {}) {
    const { approvals } = options;
    this.#options = options;
    this.#told = new Told(options.session);
    if (approvals)
      this.on("tool_call", (event) => approvals.judge(event).then((reason) => ({ block: !!reason, reason })));
  }

  get #tools(): Snapshot {
    return this.#held ?? this.registry.snapshot;
  }

  get #sharedHandlers(): Partial<Handlers> {
    return this.#shared ? this.#shared.#handlers : {};
  }

  on<Name extends keyof HostEvents>(name: Name, handler: Handler<Name>): void;
  on<Name extends keyof OwnHandlers>(name: Name, handler: OwnHandlers[Name][number]): void;
  on(name: keyof Handlers, handler: unknown): void {
    (this.#handlers[name] as unknown[]).push(handler);
  }

  registerTool<Args>(tool: HostTool<Args>): void {
    this.registry.register(tool);
  }

  /** Adds the tools and prompt sections of a host that others may share too, in place of the last such host's. */
  share(host: Host): void {
    this.#shared = host;
    this.registry.shared = host.registry;
  }

  /** Scripts that start from now on have these settings, and `allow` holds from the next call. */
  configure(changes: Configuration): void {
    this.#options = { ...this.#options, ...changes };
    for (const handler of this.#handlers.configure) handler(changes);
  }

  /** Scripts wait for the namespace until `ready` settles. Register its tools before it resolves. */
  registerPendingNamespace(namespace: Namespace, ready: Promise<unknown>): void {
    const clear = () => this.registry.setPending(namespace.name, undefined);
    const pending = { namespace, ready: ready.then(() => {}) };
    this.registry.setPending(namespace.name, pending);
    pending.ready.then(clear, clear);
  }

  getSettings(): { codemode?: unknown } {
    return this.#options.settings ?? {};
  }

  getAllTools(): HostTool[] {
    return this.#tools.all.map((tool) => (tool.exposure ? tool : { ...tool, exposure: exposureOf(tool) }));
  }

  getActiveTools(): string[] {
    return this.#tools.declared.map(({ name }) => name);
  }

  getPendingNamespaces(): readonly PendingNamespace[] {
    return this.#tools.pending;
  }

  appendEntry(customType: string, data: unknown): void {
    this.#options.session?.append({ type: "custom", customType, data });
  }

  /** Call when the user has spoken, before asking the model. */
  beginPrompt(prompt?: string, options: PromptOptions = {}): Promise<Offer> {
    if (this.#options.holdsCatalog) this.#held = new Snapshot(this.registry.snapshot.all, []);
    return this.#offer(prompt, options);
  }

  offer(): Promise<Offer> {
    return this.#offer(undefined, {});
  }

  async #offer(prompt: string | undefined, { context }: PromptOptions): Promise<Offer> {
    const sections: Record<string, string> = {};
    const briefings: string[] = [];
    for (const handler of this.#handlers.before_agent_start.concat(this.#sharedHandlers.before_agent_start ?? [])) {
      const answer = await handler({ prompt, systemPromptOptions: { sections } }, this.#told.contextOf(context));
      if (answer?.message) briefings.push(this.#told.record(answer.message));
    }
    const { declared } = this.#tools;
    const changes = declared.flatMap((tool) => tool.prepareLoadout?.(this.#loadout()) ?? []);
    const hidden = changes.flatMap(({ hiddenDeclarations = [] }) => hiddenDeclarations);
    const descriptions = new Map(changes.flatMap(({ descriptions = {} }) => Object.entries(descriptions)));
    const tools = declared
      .filter(({ name }) => !hidden.includes(name))
      .map(({ name, description, parameters, annotations }) => ({
        name,
        description: descriptions.get(name) ?? description,
        parameters,
        annotations,
      }));
    return {
      tools,
      ...(briefings.length > 0 && { briefing: briefings.join("\n") }),
      sections: Object.fromEntries(
        Object.entries(sections).map(([tag, text]) => [tag, `<${tag}>\n${text}\n</${tag}>`]),
      ),
    };
  }

  /** Runs a call that the model made. A tool's failure is a result with `isError`. */
  async callTool(name: string, args: unknown, options: CallOptions = {}): Promise<CallResult> {
    const { id = randomUUID().slice(-12), signal = new AbortController().signal } = options;
    const { cwd = process.cwd(), session, keepsHistory = true, approvals } = this.#options;
    const handlers = this.#handlers;
    for (const handler of handlers.before_call.concat(this.#sharedHandlers.before_call ?? [])) {
      const preparing = handler({ args, signal });
      if (preparing) await preparing;
    }
    const tools = new CapturedTools(this.registry, this.#tools);
    const scope = new CallScope({ cwd, session, tools, handlers, approvals, inTurn: this.#sequential }, options);
    const tool = this.#tools.declared.find((each) => each.name === name);
    const { result, isError, durationMs } = tool
      ? await scope.run(tool, args, { id, signal })
      : notRun(id, this.#explainMissing(name));
    const outcome = { ...result, isError, nestedCalls: scope.recorder.snapshot() };
    const data = keepsHistory ? { id, name, arguments: args, result: outcome } : { id, name };
    return { ...outcome, durationMs, entryId: session?.append({ type: "tool_call", data }) };
  }

  async close(): Promise<void> {
    for (const handler of this.#handlers.session_shutdown.splice(0)) await handler({}, {});
  }

  #loadout(): Loadout {
    const tools = this.#tools;
    const { declared, callable } = tools;
    return { declared, callable, getExposure: (name) => tools.find(name)?.exposure ?? "direct" };
  }

  #explainMissing(name: string): string {
    const advice = this.#tools.declared.map((tool) => tool.directCallError?.(name, this.#loadout())).find(Boolean);
    return advice ?? `There is no tool ${name}`;
  }
}
