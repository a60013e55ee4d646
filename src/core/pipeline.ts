// The one path that every call takes, the model's and a script's alike: validate, ask the hooks, run, ask the hooks.
import {
  CallFault,
  type CallOutcome,
  type Fault,
  type OnUpdate,
  type ToolContext,
  type ToolResult,
} from "../api/extension.ts";
import { textBlock } from "../base/content.ts";
import type { JsonObject } from "../base/json.ts";
import { messageOf } from "../base/text.ts";
import type { HostTool } from "./registry.ts";

export interface ApprovalRequest {
  /** The call's id. A script's calls are `<parent id>/<n>`. */
  id: string;
  tool: string;
  args: JsonObject;
  /** Aborts when the answer is no longer needed. */
  signal: AbortSignal;
}

export type Decision = "once" | "session" | "refuse";
export type Approver = (request: ApprovalRequest) => Promise<Decision>;

export interface ToolCallEvent {
  toolCallId: string;
  parentToolCallId?: string;
  toolName: string;
  tool: HostTool;
  input: JsonObject;
  signal: AbortSignal;
  /** Whom to ask about this call, if anyone. */
  approver?: Approver;
}

export interface ToolResultEvent extends ToolCallEvent, ToolResult {}

type Maybe<Value> = Value | undefined | Promise<Value | undefined>;

export interface Hooks {
  tool_call: ((event: ToolCallEvent) => Maybe<{ block: boolean; reason?: string }>)[];
  tool_result: ((event: ToolResultEvent) => Maybe<Partial<ToolResult>>)[];
}

export interface PipelineCall extends Omit<ToolCallEvent, "input" | "toolName"> {
  args: unknown;
  onUpdate: OnUpdate | undefined;
  context: ToolContext;
}

const errorResult = (message: string): ToolResult => ({ content: [textBlock(message)], isError: true });

export const notRun = (id: string, message: string): CallOutcome => ({
  toolCall: { id },
  result: errorResult(message),
  isError: true,
});

/** Loaded for the first call, which a command that makes none is spared. */
let validation: Promise<typeof import("./validation.ts")> | undefined;

async function admit({ args, onUpdate: _, context: __, ...call }: PipelineCall, hooks: Hooks): Promise<ToolCallEvent> {
  const { tool, signal } = call;
  const input = (tool.prepareArguments ? tool.prepareArguments(args) : (args ?? {})) as JsonObject;
  validation ??= import("./validation.ts");
  const problems = (await validation).problemsWith(tool.parameters, input);
  if (problems.length > 0) throw new Error(`Validation failed for ${tool.name}: ${problems.join("; ")}`);
  const event = { ...call, toolName: tool.name, input };
  for (const hook of hooks.tool_call) {
    signal.throwIfAborted();
    const verdict = await hook(event);
    if (verdict?.block) throw new Error(verdict.reason ?? `${tool.name} was blocked`);
  }
  signal.throwIfAborted();
  return event;
}

async function review(event: ToolCallEvent, given: ToolResult, hooks: Hooks): Promise<ToolResult> {
  let result = given;
  for (const hook of hooks.tool_result) {
    const change = await hook({ ...event, ...result });
    // A structured value that was not replaced with the content may hold what the hook meant to hide.
    if (change) result = { ...result, ...(change.content && { structuredContent: undefined }), ...change };
  }
  return result;
}

/** Never rejects. A hook that throws fails the call, so that nothing gets past a broken one. */
export async function runToolCall(call: PipelineCall, hooks: Hooks): Promise<CallOutcome> {
  const { tool, toolCallId: id, signal, onUpdate, context } = call;
  let event: ToolCallEvent;
  try {
    event = await admit(call, hooks);
  } catch (error) {
    return notRun(id, messageOf(error));
  }
  const startedAt = performance.now();
  let fault: Fault | undefined;
  const asResult = (error: unknown) => {
    if (error instanceof CallFault) fault = error.fault;
    return errorResult(messageOf(error));
  };
  const ran = await (async () => tool.execute(id, event.input, signal, onUpdate, context))().catch(asResult);
  const durationMs = Math.round(performance.now() - startedAt);
  const result = await review(event, ran, hooks).catch(asResult);
  return { toolCall: { id }, result, isError: result.isError === true, durationMs, fault };
}
