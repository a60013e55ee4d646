// `grep`. Without a shell, narrower calls get the rows, and `read` gets long lines and files with too many.
import { createReadStream } from "node:fs";
import { basename, join } from "node:path";
import { asGlob } from "../quoting.ts";
import { fetchText } from "../read.ts";
import { cutIn } from "../truncation.ts";
import { asGrepShows, headOf, inBatches } from "./grep-copies.ts";
import type { Listing, Search } from "./listing.ts";
import { CUT_LINE, lacksRows, NO_LIMIT, type Page, pageOf } from "./page.ts";
import { replay } from "./replay.ts";
import { contextOf, folderOf, type GrepRow, ripgrep } from "./ripgrep.ts";
import { bySplitting } from "./split-glob.ts";

const ROW = /^(.*?)(?::(\d+): |-(\d+)- )/;

function placeOf(row: string): GrepRow {
  const [, path, match, context] = ROW.exec(row) ?? [];
  if (!path) throw new Error("a hook rewrites its rows");
  return { path, line: Number(match ?? context), isMatch: match !== undefined, text: "" };
}

/** As rg takes them: with no byte order mark, and no empty line after the last. */
async function linesOf(path: string, search: Search): Promise<string[]> {
  const text = await fetchText(search.call, join(folderOf(search), path));
  return text
    .replace(/^\uFEFF/, "")
    .replace(/\n$/, "")
    .split("\n");
}

/** One file's rows, from searching a copy of it part by part. */
async function rowsOfFile(path: string, search: Search): Promise<string[]> {
  if (contextOf(search) > 0) throw new Error(`${path} alone has too many rows`);
  const lines = (await linesOf(path, search)).map((text, at) => ({ path, line: at + 1, text, isMatch: true }));
  const describe = (batch: GrepRow[]) => ({
    files: [[path, `\uFEFF${batch.map(({ text }) => `${text}\n`).join("")}`] as const],
    args: (place: string) => ({ ...search.call.args, path: place }),
  });
  const results = await replay(inBatches(lines), describe, { ...search, original: folderOf(search) });
  return results.flatMap(({ batch, rows }) =>
    rows.map((row) => row.replace(ROW, () => headOf(batch[placeOf(row).line - 1] as GrepRow))),
  );
}

async function rowsByNarrowing(first: Page, search: Search): Promise<string[]> {
  const { call, root } = search;
  const pageFor = async (glob: string) => pageOf(await call.execute({ ...call.args, glob, limit: NO_LIMIT }), grep);
  if (folderOf(search) !== root) return rowsOfFile(basename(root), search);
  if (call.args.glob) {
    return bySplitting(String(call.args.glob), {
      pageFor,
      nameIn: (row) => basename(placeOf(row).path),
      async unsplit({ rows: [row = ""], outcome, stoppedAt }) {
        const rows = await rowsOfFile(placeOf(row).path, search);
        if (stoppedAt || rows.length !== cutIn(outcome)?.totalLines)
          throw new Error("the glob cannot be split further");
        return rows;
      },
    });
  }

  // A glob that selects would outrank .gitignore, so each call leaves out the files that are done.
  const done = new Map<string, string[]>();
  for (let page = first; ; ) {
    if (!lacksRows(page)) return [...done.values(), page.rows].flat();
    const files = [...Map.groupBy(page.rows, (row) => placeOf(row).path)];
    const [last] = files.pop() ?? [];
    if (last === undefined || done.has(last) || files.some(([path]) => done.has(path)))
      throw new Error("its rows do not name their files");
    for (const [path, rows] of files) done.set(path, rows);
    if (files.length === 0) done.set(last, await rowsOfFile(last, search));
    page = await pageFor(`!/{${[...done.keys()].map((path) => asGlob(path).replaceAll(",", "\\,")).join()}}`);
  }
}

async function withLongLines(rows: string[], search: Search): Promise<string[]> {
  const cut = rows.flatMap((row, at) => (row.endsWith(CUT_LINE) ? { ...placeOf(row), at } : []));
  const whole: (string | undefined)[] = [...rows];
  for (const [path, places] of Map.groupBy(cut, ({ path }) => path)) {
    const lines = await linesOf(path, search);
    const long = places.map((place) => ({ ...place, text: lines[place.line - 1]?.replace(/\r$/, "") ?? "" }));
    const shown = await asGrepShows(long, search);
    for (const [index, { at }] of places.entries()) {
      if (!shown[index]?.startsWith(rows[at]?.slice(0, -CUT_LINE.length) ?? ""))
        throw new Error(`read and grep do not agree on a line of ${path}`);
      whole[at] = shown[index];
    }
  }
  return whole as string[];
}

/** rg drops a file at its first NUL. What it has printed by then depends on the files that the same thread had before. */
async function isOfBinaryFile(row: string, search: Search): Promise<boolean> {
  const [, path = ""] = ROW.exec(row) ?? [];
  return createReadStream(join(folderOf(search), path))
    .some((bytes: Buffer) => bytes.includes(0))
    .catch(() => false);
}

export const grep: Listing<GrepRow> = {
  empty: "No matches found",
  reached: "matchLimitReached",
  narrow: "pattern, path or glob",
  // A row has at least seven bytes.
  mostRows: NO_LIMIT / 2,
  isUnsteady: isOfBinaryFile,
  byShell: ripgrep,
  asShown: async (rows, search) => (await asGrepShows(rows, search)).filter((row) => row !== undefined),

  async byNarrowing(first, search) {
    const { limit } = search;
    if (!first.isCut && (limit < Infinity || !first.stoppedAt)) return withLongLines(first.rows, search);
    if (limit < Infinity && contextOf(search) > 0) throw new Error("context and limit cannot be had together");
    return withLongLines((await rowsByNarrowing(first, search)).slice(0, limit), search);
  },
};
