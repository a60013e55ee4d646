// All the rows must agree with the call's own result. They do not when a hook goes by the call's arguments.
import { setImmediate as nextTurn } from "node:timers/promises";
import { cutIn } from "../truncation.ts";
import type { Search } from "./listing.ts";
import { CUT_LINE, LINE_CHARS, type Page } from "./page.ts";

/** Which of a page's rows are among `rows`, where a cut one stands for any that starts so. */
function foundIn(rows: string[], page: string[]): Set<string> {
  const wanted = new Set(page);
  const long = rows.filter(({ length }) => length > LINE_CHARS / 2);
  const startsOne = (start: string) => long.some((row) => row.startsWith(start));
  return new Set([
    ...rows.filter((row) => wanted.has(row)),
    ...page.filter((row) => row.endsWith(CUT_LINE) && startsOne(row.slice(0, -CUT_LINE.length))),
  ]);
}

export async function checkAgainst(first: Page, rows: string[], search: Search): Promise<void> {
  const mismatch = new Error("the files changed meanwhile, or a hook treats a copy of them differently");
  const shown = new Set(first.rows);
  const masked = (cutIn(first.outcome)?.content.split("\n") ?? []).filter((row) => !shown.has(row));
  await nextTurn();
  const found = foundIn(rows, [...first.rows, ...masked]);
  if (masked.some((row) => found.has(row))) throw mismatch;
  // Under a limit, each run may pick other rows.
  if (search.limit < Infinity && first.stoppedAt) return;
  for (const row of first.rows) {
    if (row !== "" && !found.has(row) && !(await search.listing.isUnsteady?.(row, search))) throw mismatch;
  }
}
