// Pi's `grep`, `find` and `ls` stop at a number of rows and at 50 KB, and say "nothing found" in words.
// Past that, the shell finds the rows and the tool itself gives them again from a copy, so that its hooks see each.
import type { CallOutcome } from "../../../api/extension.ts";
import { theLimit } from "../../../base/limits.ts";
import { messageOf } from "../../../base/text.ts";
import { detailsOf, type Fetched, type ToolCall } from "../../../extensions/codemode/calls/knowledge.ts";
import { HelperShell } from "../helper-shell.ts";
import { findPath } from "../paths.ts";
import { wholeValueOf } from "../plain.ts";
import { cutIn, textIn } from "../truncation.ts";
import { grep } from "./grep.ts";
import type { Listing, Search } from "./listing.ts";
import { find, ls } from "./names.ts";

export const LISTINGS: Record<string, Listing> = { grep, find, ls };

/** More rows than fit under Pi's byte cap. Pi parses all that it is asked for, and keeps only those. */
const ALL_ROWS = { grep: 7500, other: 15_000 };
const NOTICE = /\n\n\[(\d+ \w+ limit reached|\S+ limit reached|Some lines truncated)[^\n]*\]$/;
const CUT_LINE = "... [truncated]";

/** The rows must agree with the call's own result. They do not when a hook goes by the call's arguments. */
function checkAgainst(first: CallOutcome, rows: string[], isAll: boolean): void {
  const given = new Set(rows);
  const shown = new Set(textIn(first).replace(NOTICE, "").split("\n"));
  const isLost = (row: string) => row !== "" && !given.has(row) && !row.endsWith(CUT_LINE);
  const isUnmasked = (row: string) => given.has(row) && !shown.has(row);
  if ((isAll && [...shown].some(isLost)) || cutIn(first)?.content.split("\n").some(isUnmasked))
    throw new Error("the files changed meanwhile, or a hook treats a copy of them differently");
}

async function allRows(listing: Listing, first: CallOutcome, search: Search): Promise<string> {
  const { limits, otherTool } = search.call;
  const bash = otherTool("bash");
  if (!bash) throw new Error("this session has no POSIX shell tool");
  const rows = await listing.asShown(await listing.byShell(search, new HelperShell(bash, limits)), search);
  checkAgainst(first, rows, search.limit === Infinity || !detailsOf(first)[listing.reached]);
  return rows.join("\n");
}

export async function fetchListing(call: ToolCall): Promise<Fetched> {
  const { tool, args, limits, script, execute } = call;
  const listing = LISTINGS[tool.name] as Listing;
  const limitSchema = (tool.parameters as { properties?: { limit?: { maximum?: number } } } | undefined)?.properties
    ?.limit;
  const limit = Math.max(1, Math.floor(Number(args.limit ?? Infinity)));
  const asked = limit < Infinity ? limit : (limitSchema?.maximum ?? ALL_ROWS[listing === grep ? "grep" : "other"]);
  const outcome = await execute(args.limit == null && limitSchema ? { ...args, limit: asked } : args);
  if (outcome.isError || (tool.outputSchema && outcome.result.structuredContent !== undefined))
    return wholeValueOf(tool, outcome);

  const { [listing.reached]: stoppedAt, linesTruncated } = detailsOf(outcome);
  try {
    if (stoppedAt && !(Number(stoppedAt) >= asked)) throw new Error(`it was stopped at ${stoppedAt} rows`);
    let text = textIn(outcome);
    if (cutIn(outcome) || linesTruncated || (stoppedAt && limit === Infinity))
      text = await allRows(listing, outcome, { call, limit, root: findPath(String(args.path || "."), script.cwd) });
    else if (stoppedAt) text = text.replace(NOTICE, "");
    else if (text === listing.empty) text = "";
    if (Buffer.byteLength(text) > limits.dataBytes)
      throw new Error(`it is over ${theLimit(limits, "dataBytes", "bytes")}`);
    return { value: text };
  } catch (error) {
    throw new Error(
      `${tool.name} found more than it can give at once, and the rest cannot be had: ${messageOf(error).replace(/\.$/, "")}. Narrow the ${listing.narrow}.`,
    );
  }
}
