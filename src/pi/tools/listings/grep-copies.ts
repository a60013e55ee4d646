// Shows rows to the hooks of `grep`. The copies hold the lines that were found, each at its own line number.
// Pi cuts a line at 500 characters, so a longer one is shown in overlapping windows, and passes only if none is changed.
import { basename } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Search } from "./listing.ts";
import { CUT_LINE, LINE_CHARS } from "./page.ts";
import { type Batch, batchesOf, replay } from "./replay.ts";
import { folderOf, type GrepRow } from "./ripgrep.ts";

/** Any run of this many characters is whole in some window. */
const OVERLAP_CHARS = 200;
const HEAD = /^.*?:\d+: /s;

/** In a copy every line is a match. */
export const headOf = ({ path, line }: GrepRow): string => `${path}:${line}: `;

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

/** Files that have each row at its line, and nothing on the others. */
function filesWith(rows: GrepRow[]): Map<string, string> {
  const files = new Map<string, string>();
  let last: GrepRow | undefined;
  for (const row of rows) {
    const gap = row.line - (last?.path === row.path ? last.line : 0);
    // Pi drops the CR, which marks a line even when it is empty. rg drops one byte order mark.
    files.set(row.path, `${files.get(row.path) ?? "\uFEFF"}${"\n".repeat(gap - 1)}${row.text}\r\n`);
    last = row;
  }
  return files;
}

/** No fewer than the row takes in Pi's output, with its line end. */
const bytesOf = (row: GrepRow): number =>
  Buffer.byteLength(headOf(row)) +
  Buffer.byteLength(row.text.slice(0, LINE_CHARS)) +
  (row.text.length > LINE_CHARS ? CUT_LINE.length : 0) +
  1;

export const inBatches = (rows: Iterable<GrepRow>) => batchesOf(rows, ({ path }) => path, bytesOf);

function copyOf(rows: GrepRow[]): Batch {
  const files = filesWith(rows);
  // Only a glob outranks a `.rgignore` in the copy.
  const hasRules = [...files.keys()].some((path) => basename(path) === ".rgignore");
  return { files, args: (path) => ({ pattern: "\\r", path, ...(hasRules && { glob: "*" }) }) };
}

/** The text of each row that is still there, and the rows that hooks made up or renamed. */
async function textsShown(rows: Iterable<GrepRow>, search: Search) {
  const texts = new Map<GrepRow, string>();
  const others: string[] = [];
  for (const { batch, rows: shown } of await replay(inBatches(rows), copyOf, {
    ...search,
    original: folderOf(search),
  })) {
    await nextTurn();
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

/** Each row in Pi's format, or `undefined` where a hook removed it. Rows that hooks added come last. */
export async function asGrepShows(rows: GrepRow[], search: Search): Promise<(string | undefined)[]> {
  const parts: GrepRow[][] = [];
  function* split(): Generator<GrepRow> {
    let last: GrepRow | undefined;
    for (const row of rows) {
      // Windows take the line numbers after their row's, and so move the rest of that file down.
      const line = Math.max(row.line, last?.path === row.path ? last.line + 1 : 0);
      const texts = row.text.length > LINE_CHARS ? windowsOf(row.text) : [row.text];
      const isAsFound = texts.length === 1 && line === row.line;
      const own = isAsFound ? [row] : texts.map((text, at) => ({ ...row, text, line: line + at }));
      parts.push(own);
      last = own.at(-1);
      yield* own;
    }
  }
  const { texts, others } = await textsShown(split(), search);
  // A row that cannot be traced stands only if the copy held it just as Pi would give it.
  if (others.length > 0 && rows.some(({ text, isMatch }) => !isMatch || text.length > LINE_CHARS))
    throw new Error("a hook rewrites its rows");
  const shown = rows.map((row, index) => {
    const own = parts[index] as GrepRow[];
    if (!own.some((part) => texts.has(part))) return undefined;
    if (own.length === 1) return format(row, texts.get(own[0] as GrepRow) as string);
    if (own.every((part) => texts.get(part) === part.text)) return format(row, row.text);
    throw new Error(`a hook masks part of a line of over ${LINE_CHARS} characters`);
  });
  return shown.concat(others);
}
