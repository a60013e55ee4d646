// `grep`: its copies hold the lines that were found, each at its own line number.
// Pi cuts a line at 500 characters, so a longer one is shown in overlapping windows, and passes only if none is changed.
import { basename, dirname } from "node:path";
import type { Listing, Search } from "./listing.ts";
import { type Batch, batchesOf, replay } from "./replay.ts";
import { type GrepRow, isFolder, ripgrep } from "./ripgrep.ts";

const LINE_CHARS = 500;
/** Any run of this many characters is whole in some window. */
const OVERLAP_CHARS = 200;
const HEAD = /^.*?:\d+: /s;

/** In a copy every line is a match. */
const headOf = ({ path, line }: GrepRow): string => `${path}:${line}: `;

const format = (row: GrepRow, text: string): string =>
  row.isMatch ? headOf(row) + text : `${row.path}-${row.line}- ${text}`;

function windowsOf(text: string): string[] {
  const whole = (at: number) => ((text.codePointAt(at - 1) ?? 0) > 0xffff ? at - 1 : at);
  const windows: string[] = [];
  for (let start = 0, end = 0; end < text.length; start = whole(end - OVERLAP_CHARS)) {
    end = whole(start + LINE_CHARS);
    windows.push(text.slice(start, end));
  }
  return windows;
}

function copyOf(rows: GrepRow[]): Batch {
  const files = new Map<string, string>();
  let last: GrepRow | undefined;
  for (const row of rows) {
    const gap = row.line - (last?.path === row.path ? last.line : 0);
    // Pi drops the CR, which marks the line even when it is empty. rg drops one byte order mark.
    files.set(row.path, `${files.get(row.path) ?? "\uFEFF"}${"\n".repeat(gap - 1)}${row.text}\r\n`);
    last = row;
  }
  // Only a glob outranks a `.rgignore` in the copy.
  const hasRules = [...files.keys()].some((path) => basename(path) === ".rgignore");
  return { files, args: (path) => ({ pattern: "\\r", path, ...(hasRules && { glob: "*" }) }) };
}

/** The text of each row that is still there, and the rows that hooks made up or renamed. */
async function textsShown(rows: GrepRow[], { call, root }: Search) {
  const batches = batchesOf(
    rows,
    ({ path }) => path,
    (row) => [headOf(row) + row.text],
  );
  const original = isFolder(root) ? root : dirname(root);
  const texts = new Map<GrepRow, string>();
  const others: string[] = [];
  for (const { batch, rows: shown } of await replay(batches, copyOf, { call, original, empty: grep.empty })) {
    const byHead = new Map(batch.map((row) => [headOf(row), row]));
    for (const text of shown) {
      const [head = ""] = HEAD.exec(text) ?? [];
      const row = byHead.get(head) ?? batch.find((each) => text.startsWith(headOf(each)));
      if (row) texts.set(row, text.slice(headOf(row).length));
      else others.push(text);
    }
  }
  return { texts, others };
}

export const grep: Listing<GrepRow> = {
  empty: "No matches found",
  reached: "matchLimitReached",
  narrow: "pattern, path or glob",
  byShell: ripgrep,

  async asShown(rows, search) {
    // Windows take the line numbers after their row's, and so move the rest of that file down.
    let last: GrepRow | undefined;
    const parts = rows.map((row) =>
      (row.text.length > LINE_CHARS ? windowsOf(row.text) : [row.text]).map((text) => {
        last = { ...row, text, line: Math.max(row.line, last?.path === row.path ? last.line + 1 : 0) };
        return last;
      }),
    );
    const { texts, others } = await textsShown(parts.flat(), search);
    // A row that cannot be traced stands only if the copy held it just as Pi would give it.
    if (others.length > 0 && rows.some(({ text, isMatch }) => !isMatch || text.length > LINE_CHARS))
      throw new Error("a hook rewrites its rows");
    const shown = rows.flatMap((row, index) => {
      const own = parts[index] ?? [];
      const seen = own.map((part) => texts.get(part));
      if (seen.every((text) => text === undefined)) return [];
      if (own.length === 1) return format(row, seen[0] as string);
      if (own.every((part, at) => part.text === seen[at])) return format(row, row.text);
      throw new Error(`a hook masks part of a line of over ${LINE_CHARS} characters`);
    });
    return [...shown, ...others];
  },
};
