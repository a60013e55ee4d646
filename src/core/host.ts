// A small Pi-style host for one session. It has no model: whoever embeds it sends the loadout and makes the calls.
import { randomUUID } from "node:crypto";
import pLimit from "p-limit";
import type {
  CallOutcome,
  ExtensionApi,
  HostEvents,
  Loadout,
  OnUpdate,
  ToolContext,
  ToolResult,
} from "../api/extension.ts";
import type { Namespace, PendingNamespace } from "../api/tool.ts";
import { CapturedTools } from "./captured-tools.ts";
import { NestedCallRecorder, type NestedCalls } from "./nested-tool-calls.ts";
import { type Approver, type Hooks, notRun, runToolCall } from "./pipeline.ts";
import { exposureOf, type HostTool, Registry, Snapshot } from "./registry.ts";
import type { SessionLog } from "./session-log.ts";

export interface HostOptions {
  cwd?: string;
  /** Extensions read their own sections of this, such as `codemode`. */
  settings?: { codemode?: unknown };
  /** Without one, nothing outlasts a call. */
  session?: SessionLog;
  /** Whether the session gets each call's arguments and result, and not only its id. On by default. */
  keepsHistory?: boolean;
  /** Whether the tools stay as they were at `beginPrompt` until the next one. */
  holdsCatalog?: boolean;
}

export interface CallOptions {
  id?: string;
  signal?: AbortSignal;
  /** Gets the partial results of the call, and of the calls inside it, each with its tool's name. */
  onUpdate?(partial: ToolResult, toolName: string): void;
  approver?: Approver;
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
}

type Handlers = { [Name in keyof HostEvents]: ((event: HostEvents[Name]) => void | Promise<void>)[] } & Hooks;

/** What the calls under one call of the model share. */
interface Scope extends CallOptions {
  tools: CapturedTools;
  recorder: NestedCallRecorder;
}

export class Host implements ExtensionApi {
  readonly registry = new Registry();
  readonly #options: HostOptions;
  readonly #handlers: Handlers = {
    before_agent_start: [],
    tool_execution_end: [],
    session_shutdown: [],
    tool_call: [],
    tool_result: [],
  };
  readonly #sequential = pLimit(1);
  #held: Snapshot | undefined;

  constructor(options: HostOptions = {}) {
    this.#options = options;
  }

  get #tools(): Snapshot {
    return this.#held ?? this.registry.snapshot;
  }

  on<Name extends keyof HostEvents>(name: Name, handler: (event: HostEvents[Name]) => void | Promise<void>): void;
  on<Name extends keyof Hooks>(name: Name, handler: Hooks[Name][number]): void;
  on(name: keyof Handlers, handler: unknown): void {
    (this.#handlers[name] as unknown[]).push(handler);
  }

  registerTool<Args>(tool: HostTool<Args>): void {
    this.registry.register(tool);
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
    return this.#tools.all.map((tool) => ({ ...tool, exposure: exposureOf(tool) }));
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
  beginPrompt(): Promise<Offer> {
    if (this.#options.holdsCatalog) this.#held = new Snapshot(this.registry.snapshot.all, []);
    return this.offer();
  }

  async offer(): Promise<Offer> {
    const sections: Record<string, string> = {};
    for (const handler of this.#handlers.before_agent_start) await handler({ systemPromptOptions: { sections } });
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
    for (const handler of this.#handlers.session_shutdown.splice(0)) await handler({});
  }

  #loadout(): Loadout {
    const { all, declared, callable } = this.#tools;
    return { declared, callable, getExposure: (name) => all.find((tool) => tool.name === name)?.exposure ?? "direct" };
  }

  #explainMissing(name: string): string {
    const advice = this.#tools.declared.map((tool) => tool.directCallError?.(name, this.#loadout())).find(Boolean);
    return advice ?? `There is no tool ${name}`;
  }

  async #run(
    scope: Scope,
    tool: HostTool,
    args: unknown,
    call: { id: string; signal: AbortSignal; parentId?: string; holdsTurn?: boolean; onUpdate?: OnUpdate },
  ): Promise<CallOutcome> {
    const { id, signal, parentId } = call;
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
        { toolCallId: id, parentToolCallId: parentId, tool, args, signal, approver: scope.approver, onUpdate, context },
        this.#handlers,
      );
    const outcome = await (needsTurn ? this.#sequential(run) : run());
    const end = { toolCallId: id, toolName: tool.name, parentToolCallId: parentId, durationMs: outcome.durationMs };
    for (const handler of this.#handlers.tool_execution_end) await handler(end);
    return outcome;
  }

  #contextOf(scope: Scope, parentId: string, parentSignal: AbortSignal, holdsTurn: boolean): ToolContext {
    let calls = 0;
    return {
      cwd: this.#options.cwd ?? process.cwd(),
      sessionManager: this.#options.session,
      get tools() {
        return scope.tools.all;
      },
      executeTool: (name, args, { signal = parentSignal, onUpdate } = {}) => {
        const id = `${parentId}/${++calls}`;
        const tool = scope.tools.find(name);
        return scope.recorder.record(id, name, args, async () =>
          tool
            ? this.#run(scope, tool, args, { id, signal, parentId, holdsTurn, onUpdate })
            : notRun(id, `There is no tool ${name}`),
        );
      },
    };
  }
}
