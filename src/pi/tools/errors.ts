// What Pi's error texts tell.
import type { CallOutcome, Fault } from "../../api/extension.ts";
import type { ToolSpec } from "../../api/tool.ts";
import { errorOf } from "../../extensions/codemode/calls/knowledge.ts";

export function faultIn(_tool: ToolSpec, outcome: CallOutcome): Fault | undefined {
  return /Command (timed out after \S+ seconds|aborted)$/.test(errorOf(outcome)) ? { outcome: "unknown" } : undefined;
}
