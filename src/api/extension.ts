// What an extension needs of its host. The names and shapes are Pi's, so that Pi and core/host.ts both provide it.
import type { ContentBlock } from "../base/content.ts";
import type { JsonObject } from "../base/json.ts";
import type { PendingNamespace, ToolSpec } from "./tool.ts";

/**
 * - `direct`: declared to the model and callable by scripts, while active.
 * - `model-only`: declared to the model, never callable.
 * - `codemode`: callable, and listed in the `codemode` prompt section.
 * - `deferred`: callable, with only its namespace listed.
 * - `hidden`: unreachable.
 */
export type Exposure = "direct" | "model-only" | "codemode" | "deferred" | "hidden";

export interface Usage {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  totalTokens: number;
  cost: { input: number; output: number; cacheRead: number; cacheWrite: number; total: number };
}

export interface ToolResult<Details = unknown> {
  content: ContentBlock[];
  details?: Details;
  structuredContent?: unknown;
  isError?: boolean;
  usage?: Usage;
}

/**
 * What is known of a call that gave no result. `unsent` never reached whatever does the work, `refused` was answered
 * with a failure, and `unknown` was sent and then timed out, was cancelled or lost its server.
 */
export interface Fault {
  outcome: "unsent" | "refused" | "unknown";
  /** For a call that a rate limit turned away: the delay that was stated, or `null` when there was none. */
  retryAfterMs?: number | null;
  /** What to say in place of the host's own text. */
  message?: string;
}

/** For a tool to throw when it knows what became of its call. */
export class CallFault extends Error {
  readonly fault: Fault;

  constructor(message: string, fault: Fault) {
    super(message);
    this.fault = fault;
  }
}

export interface CallOutcome {
  toolCall: { id: string };
  result: ToolResult;
  isError: boolean;
  /** Absent when the tool did not run: it was unknown, blocked or given invalid arguments. */
  durationMs?: number;
  fault?: Fault;
}

export type OnUpdate = (partial: ToolResult) => void;

export interface ToolInfo extends ToolSpec {
  description: string;
  exposure?: Exposure;
}

export interface CallableTool extends ToolInfo {
  prepareArguments?(args: unknown): unknown;
}

export interface SessionEntry {
  id: string;
  parentId: string | null;
  type: string;
  customType?: string;
  data?: unknown;
}

export interface SessionView {
  /** Whether it never branches and is never forked. */
  readonly isLinear?: boolean;
  getSessionId(): string;
  getLeafId(): string | null;
  getEntry(id: string): SessionEntry | undefined;
}

export interface ToolContext {
  cwd: string;
  /** The tools that `executeTool` can call. */
  readonly tools: readonly CallableTool[];
  /** Runs a tool through validation and hooks. Never rejects for a tool's failure. */
  executeTool(
    name: string,
    args: unknown,
    options?: { signal?: AbortSignal; onUpdate?: OnUpdate },
  ): Promise<CallOutcome>;
  /** Why every call of this tool is certain to be refused, if it is. */
  refusalOf?(name: string): string | undefined;
  sessionManager?: SessionView;
}

export interface Loadout {
  declared: readonly ToolInfo[];
  callable: readonly ToolInfo[];
  getExposure(name: string): Exposure;
}

export interface LoadoutChanges {
  descriptions?: Record<string, string>;
  hiddenDeclarations?: readonly string[];
}

export interface ToolDefinition<Args = JsonObject> extends CallableTool {
  label?: string;
  promptSnippet?: string;
  executionMode?: "parallel" | "sequential";
  prepareLoadout?(loadout: Loadout): LoadoutChanges | undefined;
  /** The error for the model's direct call of a tool that it was not offered. */
  directCallError?(name: string, loadout: Loadout): string | undefined;
  execute(
    id: string,
    args: Args,
    signal: AbortSignal | undefined,
    onUpdate: OnUpdate | undefined,
    context: ToolContext,
  ): Promise<ToolResult>;
}

export interface HostEvents {
  /** `prompt` is what the user said, when that is what starts the run. */
  before_agent_start: { prompt?: string; systemPromptOptions: { sections: Record<string, string> } };
  tool_execution_end: { toolCallId: string; toolName: string; parentToolCallId?: string; durationMs?: number };
  session_shutdown: object;
}

export interface PromptContext {
  /** `messages` is what the model's context holds now, after any compaction. */
  sessionManager: { buildSessionProjection(): { messages: readonly { content?: unknown }[] } };
}

export interface PromptAnswer {
  /** Follows the prompt. */
  message?: { customType: string; content: string; display: boolean };
}

export type Handler<Name extends keyof HostEvents> = Name extends "before_agent_start"
  ? (event: HostEvents[Name], context: PromptContext) => void | Promise<void> | Promise<PromptAnswer | undefined>
  : (event: HostEvents[Name], context: { sessionManager?: SessionView }) => void | Promise<void>;

export interface ExtensionApi {
  on<Name extends keyof HostEvents>(name: Name, handler: Handler<Name>): void;
  getSettings(): { codemode?: unknown };
  getAllTools(): readonly ToolInfo[];
  getActiveTools(): readonly string[];
  getPendingNamespaces(): readonly PendingNamespace[];
  appendEntry(customType: string, data: unknown): void;
}

/** The entries of the current branch, newest first. */
export function* branchOf(session: SessionView): Generator<SessionEntry> {
  for (let id = session.getLeafId(); id !== null; ) {
    const entry = session.getEntry(id);
    if (!entry) return;
    yield entry;
    id = entry.parentId;
  }
}

/** Every place at which the session has stood on its way here, the start included. */
export const turnsOf = (session: SessionView): Set<string | null> =>
  new Set<string | null>(branchOf(session).map(({ id }) => id)).add(null);

/** Where the session stands, for what only this branch is to see from now on. `null` is on every branch. */
export const turnOf = (session: SessionView | undefined): string | null =>
  session?.isLinear ? null : (session?.getLeafId() ?? null);
