// One call of the model, and all the calls that tools make under it. They share its tools, its record and its person.
import type { LimitFunction } from "p-limit";
import type { CallOutcome, OnUpdate, SessionView, ToolResult } from "../api/extension.ts";
import type { Approver } from "./approval-request.ts";
import type { Approvals } from "./approvals.ts";
import type { CapturedTools } from "./captured-tools.ts";
import type { Handlers } from "./handlers.ts";
import type { Asker } from "./mcp/questions.ts";
import { NestedCallRecorder } from "./nested-tool-calls.ts";
import { notRun, runToolCall } from "./pipeline.ts";
import type { HostContext, HostTool } from "./registry.ts";

export interface CallOptions {
  id?: string;
  signal?: AbortSignal;
  /** Gets the partial results of the call, and of the calls inside it, each with its tool's name. */
  onUpdate?(partial: ToolResult, toolName: string): void;
  approver?: Approver;
  /** Gets the questions that a server asks during the call. */
  ask?: Asker;
}

/** What a scope has of its host. */
export interface Surroundings {
  cwd: string;
  session: SessionView | undefined;
  tools: CapturedTools;
  handlers: Handlers;
  approvals: Approvals | undefined;
  /** The queue of the host's sequential tools. */
  inTurn: LimitFunction;
}

interface Call {
  id: string;
  signal: AbortSignal;
  parentId?: string;
  holdsTurn?: boolean;
  onUpdate?: OnUpdate;
}

export class CallScope {
  readonly recorder = new NestedCallRecorder();
  readonly #host: Surroundings;
  readonly #options: CallOptions;

  constructor(host: Surroundings, options: CallOptions) {
    this.#host = host;
    this.#options = options;
  }

  async run(tool: HostTool, args: unknown, call: Call): Promise<CallOutcome> {
    const { handlers, inTurn, session } = this.#host;
    const { approver, onUpdate: onAnyUpdate } = this.#options;
    const { id, signal, parentId } = call;
    // A call under a sequential one must not wait for its own parent.
    const needsTurn = tool.executionMode === "sequential" && !call.holdsTurn;
    const context = this.#contextOf(id, signal, needsTurn || !!call.holdsTurn);
    const onUpdate =
      (onAnyUpdate || call.onUpdate) &&
      ((partial: ToolResult) => {
        call.onUpdate?.(partial);
        onAnyUpdate?.(partial, tool.name);
      });
    const run = () =>
      runToolCall(
        { toolCallId: id, parentToolCallId: parentId, tool, args, signal, approver, scope: this, onUpdate, context },
        handlers,
      );
    const outcome = await (needsTurn ? inTurn(run) : run());
    const end = { toolCallId: id, toolName: tool.name, parentToolCallId: parentId, durationMs: outcome.durationMs };
    for (const handler of handlers.tool_execution_end) await handler(end, { sessionManager: session });
    return outcome;
  }

  #contextOf(parentId: string, parentSignal: AbortSignal, holdsTurn: boolean): HostContext {
    const { cwd, session, tools, approvals } = this.#host;
    const { approver, ask } = this.#options;
    const refusalOf = (name: string) => {
      const tool = tools.find(name);
      return tool && approvals?.refusalOf(tool);
    };
    let calls = 0;
    return {
      cwd,
      sessionManager: session,
      get tools() {
        return tools.all;
      },
      ask,
      refusalOf: approvals && !approvals.allowsAll && !approver ? refusalOf : undefined,
      executeTool: (name, args, { signal = parentSignal, onUpdate } = {}) => {
        const id = `${parentId}/${++calls}`;
        const tool = tools.find(name);
        return this.recorder.record(id, name, args, async () =>
          tool
            ? this.run(tool, args, { id, signal, parentId, holdsTurn, onUpdate })
            : notRun(id, `There is no tool ${name}`),
        );
      },
    };
  }
}
