// Pi's `grep`, `find` and `ls` stop at a number of rows and at 50 KB, and say "nothing found" in words.
// Past that, the shell finds the rows and the tool itself gives them again from a copy, so that its hooks see each.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Fetched, ToolCall } from "../../../extensions/codemode/calls/knowledge.ts";
import { HelperShell } from "../helper-shell.ts";
import { findPath } from "../paths.ts";
import { wholeValueOf } from "../plain.ts";
import { clauseOf, TooLarge } from "../refusals.ts";
import { cutIn } from "../truncation.ts";
import { grep } from "./grep.ts";
import type { Listing, Search } from "./listing.ts";
import { find, ls } from "./names.ts";
import { CUT_LINE, NO_LIMIT, type Page, pageOf } from "./page.ts";

export const LISTINGS: Record<string, Listing> = { grep, find, ls };

/** The rows must agree with the call's own result. They do not when a hook goes by the call's arguments. */
function checkAgainst(first: Page, rows: string[], { limit }: Search): void {
  const [given, shown] = [new Set(rows), new Set(first.rows)];
  // Under a limit, each run may pick other rows.
  const isAll = limit === Infinity || !first.stoppedAt;
  const isLost = (row: string) => row !== "" && !given.has(row) && !row.endsWith(CUT_LINE);
  const isUnmasked = (row: string) => given.has(row) && !shown.has(row);
  if ((isAll && first.rows.some(isLost)) || cutIn(first.outcome)?.content.split("\n").some(isUnmasked))
    throw new Error("the files changed meanwhile, or a hook treats a copy of them differently");
}

async function allRows(first: Page, search: Search): Promise<string[]> {
  const { call, listing } = search;
  const bash = call.otherTool("bash");
  let found: unknown[];
  try {
    if (!bash) throw new Error("this session has no POSIX shell tool");
    found = await listing.byShell(search, new HelperShell(bash, call.limits));
  } catch (error) {
    if (!listing.byNarrowing || error instanceof TooLarge) throw error;
    return listing.byNarrowing(first, search).catch((further) => {
      throw new Error(`${clauseOf(error)}, and without it ${clauseOf(further)}`);
    });
  }
  return listing.asShown(found, search);
}

export async function fetchListing(call: ToolCall): Promise<Fetched> {
  const { tool, args, limits, script, execute } = call;
  const listing = LISTINGS[tool.name] as Listing;
  const limitSchema = (tool.parameters as { properties?: { limit?: { maximum?: number } } } | undefined)?.properties
    ?.limit;
  const limit = Math.max(1, Math.floor(Number(args.limit ?? Infinity)));
  // Pi parses every match that it is asked for. A row of grep has at least seven bytes, so half as many fill its cap.
  const asked = limit < Infinity ? limit : (limitSchema?.maximum ?? NO_LIMIT / (listing === grep ? 2 : 1));
  const outcome = await execute(args.limit == null && limitSchema ? { ...args, limit: asked } : args);
  if (outcome.isError || (tool.outputSchema && outcome.result.structuredContent !== undefined))
    return wholeValueOf(tool, outcome);

  const first = pageOf(outcome, listing);
  try {
    let { rows, stoppedAt } = first;
    if (stoppedAt !== undefined && !(stoppedAt >= asked)) throw new Error(`it was stopped at ${stoppedAt} rows`);
    if (first.isCut || first.hasCutLines || (stoppedAt && limit === Infinity)) {
      const search = { call, listing, limit, root: findPath(String(args.path || "."), script.cwd) };
      rows = await allRows(first, search);
      await nextTurn();
      checkAgainst(first, rows, search);
    }
    const value = rows.join("\n");
    if (Buffer.byteLength(value) > limits.dataBytes) throw new TooLarge(limits);
    return { value };
  } catch (error) {
    throw new Error(
      `${tool.name} found more than it can give at once, and the rest cannot be had: ${clauseOf(error)}. Narrow the ${listing.narrow}.`,
    );
  }
}
