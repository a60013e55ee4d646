// Pi's `grep`, `find` and `ls` stop at a number of rows and at 50 KB, and say "nothing found" in words.
// Past that, the shell finds the rows and the tool itself gives them again from a copy, so that its hooks see each.
import type { Fetched, ToolCall } from "../../../extensions/codemode/calls/knowledge.ts";
import { helperShellFor } from "../helper-shell.ts";
import { findPath } from "../paths.ts";
import { wholeValueOf } from "../plain.ts";
import { clauseOf, TooLarge } from "../refusals.ts";
import { checkAgainst } from "./agreement.ts";
import { grep } from "./grep.ts";
import type { Listing, Search } from "./listing.ts";
import { find, ls } from "./names.ts";
import { type Page, pageOf } from "./page.ts";

export const LISTINGS: Record<string, Listing> = { grep, find, ls };

async function byShell(search: Search): Promise<string[]> {
  const { call, listing } = search;
  return listing.asShown(await listing.byShell(search, helperShellFor(call)), search);
}

/** Narrower calls need no shell and mostly no copy, so they also serve where a hook refuses either. */
async function allRows(first: Page, search: Search): Promise<string[]> {
  const { byNarrowing } = search.listing;
  try {
    return await byShell(search);
  } catch (error) {
    if (!byNarrowing || error instanceof TooLarge) throw error;
    return byNarrowing(first, search).catch((further) => {
      throw new Error([...new Set([error, further].map(clauseOf))].join(", and by narrower calls "));
    });
  }
}

export async function fetchListing(call: ToolCall): Promise<Fetched> {
  const { tool, args, limits, script, execute } = call;
  const listing = LISTINGS[tool.name] as Listing;
  const limitSchema = (tool.parameters as { properties?: { limit?: { maximum?: number } } } | undefined)?.properties
    ?.limit;
  const limit = Math.max(1, Math.floor(Number(args.limit ?? Infinity)));
  const asked = limit < Infinity ? limit : (limitSchema?.maximum ?? listing.mostRows);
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
      await checkAgainst(first, rows, search);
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
