// Pi's `grep`, `find` and `ls` stop at a default number of rows, and say "nothing found" in words.
import { textsOf } from "../../base/content.ts";
import { detailsOf, type Fetched, type ToolCall } from "../../extensions/codemode/calls/knowledge.ts";
import { wholeValueOf } from "./plain.ts";
import { cutIn } from "./truncation.ts";

export const LISTINGS = {
  grep: { empty: "No matches found", reached: "matchLimitReached", narrow: "pattern, path or glob", command: "rg" },
  find: {
    empty: "No files found matching pattern",
    reached: "resultLimitReached",
    narrow: "pattern or path",
    command: "find",
  },
  ls: { empty: "(empty directory)", reached: "entryLimitReached", narrow: "path", command: "ls -A" },
};

/** More rows than fit under Pi's byte cap. */
const ALL_ROWS = 100_000;
const LIMIT_NOTICE = /\n\n\[\d+ \w+ limit reached[^\n]*\]$/;

export async function fetchListing({ tool, args, execute }: ToolCall): Promise<Fetched> {
  const { empty, reached, narrow, command } = LISTINGS[tool.name as keyof typeof LISTINGS];
  const limitSchema = (tool.parameters as { properties?: { limit?: { maximum?: number } } } | undefined)?.properties
    ?.limit;
  const outcome = await execute(
    args.limit == null && limitSchema ? { ...args, limit: limitSchema.maximum ?? ALL_ROWS } : args,
  );
  if (outcome.isError || (tool.outputSchema && outcome.result.structuredContent !== undefined))
    return wholeValueOf(tool, outcome);

  const details = detailsOf(outcome);
  const viaShell = `run ${command} with tools.bash, whose output is whole`;
  const stoppedAt = details[reached];
  if (details.linesTruncated)
    throw new Error(`grep cut a line that is over 500 characters. Leave such files out with glob, or ${viaShell}.`);
  if (cutIn(outcome) || (stoppedAt && !(Number(stoppedAt) >= Math.floor(Number(args.limit ?? Infinity))))) {
    throw new Error(`${tool.name} found more than it can give at once. Narrow the ${narrow}, or ${viaShell}.`);
  }
  const [text = ""] = textsOf(outcome.result.content);
  return { value: text === empty ? "" : stoppedAt ? text.replace(LIMIT_NOTICE, "") : text };
}
