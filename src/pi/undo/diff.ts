// The diff of a write, in the form that Pi's `edit` gives and its view draws.
import { isUtf8 } from "node:buffer";
import { diffArrays } from "diff";
import type { RowFacts } from "../../extensions/codemode/details.ts";
import { SMALL_BYTES } from "./disk.ts";

const CONTEXT_LINES = 3;
/** The search takes the square of this. Past it, the file is shown as replaced. */
const MAX_MOVED_LINES = 400;
const MAX_ROWS = 400;
const MAX_LINES = 30_000;

const linesOf = (bytes: Buffer): string[] => bytes.toString().match(/[^\n]*\n|[^\n]+/g) ?? [];

/** The lines that stay, as pairs of an old and a new index. */
function keptLines(old: string[], now: string[]): [number, number][] {
  // A line that only one side has cannot stay. Leaving those out makes the usual rewrite a quick search.
  const shared = (lines: string[], others: Set<string>) =>
    lines.map((text, index) => ({ text, index })).filter(({ text }) => others.has(text));
  const [left, right] = [shared(old, new Set(now)), shared(now, new Set(old))];
  const runs = diffArrays(left, right, { comparator: (a, b) => a.text === b.text, maxEditLength: MAX_MOVED_LINES });
  const kept: [number, number][] = [];
  let at = 0;
  for (const { added, removed, value } of runs ?? []) {
    if (!added && !removed) value.forEach(({ index }, nth) => void kept.push([left[at + nth]?.index ?? 0, index]));
    if (!added) at += value.length;
  }
  return kept;
}

/** Nothing for a file that is large, or is not text. */
export function diffOf(before: Buffer, after: Buffer): Pick<RowFacts, "diff" | "lines"> {
  if ([before, after].some((bytes) => bytes.length > SMALL_BYTES || bytes.includes(0) || !isUtf8(bytes))) return {};
  const [old, now] = [linesOf(before), linesOf(after)];
  if (old.length >= MAX_LINES || now.length >= MAX_LINES) return {};
  const kept = keptLines(old, now);
  const digits = String(Math.max(old.length, now.length)).length;
  const rows: string[] = [];
  const show = (sign: string, lines: string[], from: number, to: number) => {
    for (let at = from; at < to && rows.length < MAX_ROWS; at++)
      rows.push(`${sign}${String(at + 1).padStart(digits)} ${lines[at]?.replace(/\r?\n$/, "")}`);
  };
  const gap = ` ${" ".repeat(digits)} ...`;
  let [oldAt, newAt, shownTo] = [0, 0, 0];
  for (const [oldIndex, newIndex] of [...kept, [old.length, now.length] as const]) {
    if (rows.length < MAX_ROWS && (oldIndex > oldAt || newIndex > newAt)) {
      const trailingTo = rows.length > 0 ? Math.min(oldAt, shownTo + CONTEXT_LINES) : 0;
      const leadingFrom = Math.max(trailingTo, oldAt - CONTEXT_LINES);
      show(" ", old, shownTo, trailingTo);
      if (leadingFrom > trailingTo) rows.push(gap);
      show(" ", old, leadingFrom, oldAt);
      show("-", old, oldAt, oldIndex);
      show("+", now, newAt, newIndex);
      shownTo = oldIndex;
    }
    [oldAt, newAt] = [oldIndex + 1, newIndex + 1];
  }
  show(" ", old, shownTo, Math.min(old.length, shownTo + CONTEXT_LINES));
  if (rows.length >= MAX_ROWS || shownTo + CONTEXT_LINES < old.length) rows.push(gap);
  return { diff: rows.join("\n"), lines: { added: now.length - kept.length, removed: old.length - kept.length } };
}
