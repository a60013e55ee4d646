// A small Pi-style host for one session. It has no model: whoever embeds it sends the loadout and makes the calls.
import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import type {
  CallOutcome,
  ExtensionApi,
  Handler,
  HostEvents,
  Loadout,
  OnUpdate,
  ToolResult,
} from "../api/extension.ts";
import type { Namespace, PendingNamespace } from "../api/tool.ts";
import type { Approver } from "./approval-request.ts";
import type { Approvals } from "./approvals.ts";
import { CapturedTools } from "./captured-tools.ts";
import type { Asker } from "./mcp/questions.ts";
import { NestedCallRecorder, type NestedCalls } from "./nested-tool-calls.ts";
import { type Hooks, notRun, runToolCall } from "./pipeline.ts";
import { exposureOf, type HostContext, type HostTool, Registry, Snapshot } from "./registry.ts";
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

/** What can change while a host lives. */
export interface Configuration extends Pick<HostOptions, "settings"> {
  allow?: readonly string[];
}

export interface CallOptions {
  id?: string;
  signal?: AbortSignal;
  /** Gets the partial results of the call, and of the calls inside it, each with its tool's name. */
  onUpdate?(partial: ToolResult, toolName: string): void;
  approver?: Approver;
  /** Gets the questions that a server asks during the call. */
  ask?: Asker;
}

export interface CallResult extends ToolResult {
  isError: boolean;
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

type Handlers = { [Name in keyof HostEvents]: Handler<Name>[] } & OwnHandlers;

interface OwnHandlers extends Hooks {
  configure: ((changes: Configuration) => void)[];
}

/** What the calls under one call of the model share. */
interface Scope extends CallOptions {
  tools: CapturedTools;
  recorder: NestedCallRecorder;
}

interface Call {
  id: string;
  signal: AbortSignal;
  parentId?: string;
  holdsTurn?: boolean;
  onUpdate?: OnUpdate;
  onHeld?(isHeld: boolean): void;
}

export class Host implements ExtensionApi {
  readonly registry = new Registry();
  #options: HostOptions;
  readonly #handlers: Handlers = {
    before_agent_start: [],
    tool_execution_end: [],
    session_shutdown: [],
    tool_call: [],
    tool_result: [],
    configure: [],
  };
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

  get #promptHandlers(): Handlers["before_agent_start"] {
    return [...this.#handlers.before_agent_start, ...(this.#shared ? this.#shared.#promptHandlers : [])];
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
    for (const handler of this.#promptHandlers) {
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
    const { session, keepsHistory = true } = this.#options;
    const scope: Scope = {
      ...options,
      tools: new CapturedTools(this.registry, this.#tools),
      recorder: new NestedCallRecorder(),
    };
    const tool = this.#tools.declared.find((each) => each.name === name);
    const { result, isError } = tool
      ? await this.#run(scope, tool, args, { id, signal })
      : notRun(id, this.#explainMissing(name));
    const outcome = { ...result, isError, nestedCalls: scope.recorder.snapshot() };
    const data = keepsHistory ? { id, name, arguments: args, result: outcome } : { id, name };
    return { ...outcome, entryId: session?.append({ type: "tool_call", data }) };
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

  async #run(scope: Scope, tool: HostTool, args: unknown, call: Call): Promise<CallOutcome> {
    const { id, signal, parentId, onHeld } = call;
    const { approver } = scope;
    // A call under a sequential one must not wait for its own parent.
    const needsTurn = tool.executionMode === "sequential" && !call.holdsTurn;
    const context = this.#contextOf(scope, id, signal, needsTurn || !!call.holdsTurn);
    const onUpdate =
      (scope.onUpdate || call.onUpdate) &&
      ((partial: ToolResult) => {
        call.onUpdate?.(partial);
        scope.onUpdate?.(partial, tool.name);
      });
    const run = () =>
      runToolCall(
        { toolCallId: id, parentToolCallId: parentId, tool, args, signal, approver, scope, onHeld, onUpdate, context },
        this.#handlers,
      );
    const outcome = await (needsTurn ? this.#sequential(run) : run());
    const end = { toolCallId: id, toolName: tool.name, parentToolCallId: parentId, durationMs: outcome.durationMs };
    for (const handler of this.#handlers.tool_execution_end)
      await handler(end, { sessionManager: this.#options.session });
    return outcome;
  }

  #contextOf(scope: Scope, parentId: string, parentSignal: AbortSignal, holdsTurn: boolean): HostContext {
    const { approvals } = this.#options;
    let calls = 0;
    return {
      cwd: this.#options.cwd ?? process.cwd(),
      sessionManager: this.#options.session,
      get tools() {
        return scope.tools.all;
      },
      ask: scope.ask,
      refusalOf:
        !approvals || approvals.allowsAll || scope.approver
          ? undefined
          : (name) => {
              const tool = scope.tools.find(name);
              return tool && approvals.refusalOf(tool);
            },
      executeTool: (name, args, { signal = parentSignal, ...listeners } = {}) => {
        const id = `${parentId}/${++calls}`;
        const tool = scope.tools.find(name);
        return scope.recorder.record(id, name, args, async () =>
          tool
            ? this.#run(scope, tool, args, { ...listeners, id, signal, parentId, holdsTurn })
            : notRun(id, `There is no tool ${name}`),
        );
      },
    };
  }
}
