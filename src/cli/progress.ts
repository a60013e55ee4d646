import type { ToolResult } from "../api/extension.ts";
import { textOf } from "../base/content.ts";
import { inert } from "../base/terminal.ts";
import { clip, count, oneLine, plural } from "../base/text.ts";
import { type CodemodeDetails, callsIn } from "../extensions/codemode/details.ts";
import { TOOL_NAME } from "../extensions/codemode/prompt/texts.ts";

/** One line about a partial result: a script's counts, or what a tool inside it says of its own progress. */
export function progressText({ content, details }: ToolResult, toolName: string): string {
  if (toolName !== TOOL_NAME) return `${toolName}: ${clip(oneLine(inert(textOf(content))), 200)}`;
  const { tallies = [] } = details as CodemodeDetails;
  const total = tallies.reduce((sum, tally) => sum + callsIn(tally), 0);
  const failed = tallies.reduce((sum, { error }) => sum + error, 0);
  const running = tallies.filter((tally) => tally.running > 0).map(({ name }) => oneLine(inert(name)));
  return [
    plural(total, "call"),
    failed > 0 && `${count(failed)} failed`,
    running.length > 0 && `running ${running.join(", ")}`,
  ]
    .filter(Boolean)
    .join(", ");
}
