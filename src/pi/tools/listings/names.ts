// `find` and `ls`: a row is a path, with a slash after a folder's. Their copies hold empty files.
import { existsSync } from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import type { JsonObject } from "../../../base/json.ts";
import { asGlob, quoted, quotedPath } from "../quoting.ts";
import type { Listing, Search } from "./listing.ts";
import { NO_LIMIT, pageOf } from "./page.ts";
import { batchesOf, replay } from "./replay.ts";
import { bySplitting } from "./split-glob.ts";

/** A copy also has the folders above a path, and they may match. Those that the previous path has are counted. */
function bytesWithFolders(path: string, previous = ""): number {
  const folders = Array.from(path.matchAll(/\/(?=.)/gs), ({ index }) => path.slice(0, index + 1));
  const rows = [path, ...folders.filter((folder) => !previous.startsWith(folder))];
  return Buffer.byteLength(rows.join("\n")) + 1;
}

async function shown(paths: string[], search: Search, args: (place: string) => JsonObject) {
  const batches = batchesOf(paths, (path) => path, bytesWithFolders);
  const describe = (batch: string[]) => ({ files: batch.map((path) => [path, ""] as const), args });
  const results = await replay(batches, describe, { ...search, original: search.root });
  return [...new Set(results.flatMap(({ rows }) => rows))];
}

const isInRepository = (folder: string): boolean =>
  existsSync(join(folder, ".git")) || (dirname(folder) !== folder && isInRepository(dirname(folder)));

/** As Pi calls fd: a pattern with a slash is anchored at the root, and its own letters decide about case. */
function fdArguments({ call, root, limit }: Search): string[] {
  const pattern = String(call.args.pattern).replace(/^(\.\/)+/, "");
  const isAnchored = pattern.includes("/") && !isAbsolute(pattern);
  return [
    ...["--color=never", "--hidden", "--glob", "--print0"],
    ...(isInRepository(root) ? [] : ["--no-require-git"]),
    ...(pattern.includes("/") ? ["--full-path"] : []),
    ...(isAnchored && pattern === pattern.toLowerCase() ? ["--ignore-case"] : []),
    ...(limit < Infinity ? [`--max-results=${limit}`] : []),
    ...["--", isAnchored ? `${asGlob(root.replace(/\/$/, ""))}/${pattern}` : pattern, root],
  ];
}

export const find: Listing<string> = {
  empty: "No files found matching pattern",
  reached: "resultLimitReached",
  narrow: "pattern or path",
  mostRows: NO_LIMIT,

  async byShell(search, shell) {
    const program = await shell.program("fd", "fdfind");
    const output = await shell.output(`${program} ${fdArguments(search).map(quoted).join(" ")}`);
    const start = join(search.root, "/").length;
    const paths = output.split("\0").slice(0, -1);
    return paths.map((path) => (process.platform === "win32" ? path.replaceAll("\\", "/") : path).slice(start)).sort();
  },

  asShown(paths, search) {
    const pattern = String(search.call.args.pattern);
    return shown(paths, search, (path) => ({
      path,
      pattern: isAbsolute(pattern) ? asGlob(path.slice(0, -search.root.length)) + pattern : pattern,
    }));
  },

  async byNarrowing(_first, { call, limit }) {
    const glob = String(call.args.pattern);
    const rows = await bySplitting(glob, {
      pageFor: async (pattern) => pageOf(await call.execute({ ...call.args, pattern, limit: NO_LIMIT }), find),
      // A pattern without capitals ignores case, and must stay without.
      nameIn: (row) => (glob === glob.toLowerCase() ? basename(row).toLowerCase() : basename(row)),
    });
    return rows.sort().slice(0, limit);
  },
};

export const ls: Listing<string> = {
  empty: "(empty directory)",
  reached: "entryLimitReached",
  narrow: "path",
  mostRows: NO_LIMIT,

  async byShell({ root, limit }, shell) {
    // Like Pi, it follows links and leaves out those that lead nowhere.
    const kinds = String.raw`-type d -exec printf '%s/\0' {} + -o ! -type l -exec printf '%s\0' {} +`;
    const command = `${await shell.program("find")} -L . -mindepth 1 -maxdepth 1 \\( ${kinds} \\)`;
    const output = await shell.output(`cd ${quotedPath(root)} >/dev/null && ${command}`);
    const { compare } = new Intl.Collator();
    return output
      .split("\0")
      .slice(0, -1)
      .map((path) => ({ row: path.slice(2), key: path.slice(2).replace(/\/$/, "").toLowerCase() }))
      .sort((a, b) => compare(a.key, b.key))
      .slice(0, limit)
      .map(({ row }) => row);
  },

  asShown(paths, search) {
    return shown(paths, search, (path) => ({ path }));
  },
};
