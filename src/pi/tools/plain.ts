// A tool that has no way to be paged gives its value whole, or not at all.
import type { CallOutcome } from "../../api/extension.ts";
import { isMcpTool, type ToolSpec } from "../../api/tool.ts";
import { textOf } from "../../base/content.ts";
import { isObject } from "../../base/json.ts";
import { detailsOf, type Fetched, type ToolCall, valueOfOutcome } from "../../extensions/codemode/calls/knowledge.ts";

export function reportsCut(outcome: CallOutcome): boolean {
  const { truncation, truncated, fullOutputPath } = detailsOf(outcome);
  return (isObject(truncation) && truncation.truncated === true) || truncated === true || fullOutputPath !== undefined;
}

export function wholeValueOf(tool: ToolSpec, outcome: CallOutcome): Fetched {
  const fetched = valueOfOutcome(tool, outcome);
  const { content, structuredContent } = outcome.result;
  if (tool.outputSchema !== undefined && structuredContent !== undefined) return fetched;
  if (reportsCut(outcome) || (isMcpTool(tool) && textOf(content).startsWith("Warning: truncated output ("))) {
    throw new Error(
      `${tool.name} ran, but cut its output, and a script is never given part of one. Ask it for less at a time.`,
    );
  }
  return fetched;
}

export const fetchWhole = async ({ tool, args, execute }: ToolCall): Promise<Fetched> =>
  wholeValueOf(tool, await execute(args));
