// `grep`: ripgrep, asked as Pi asks it, with its lines in Pi's rows and its files in order.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { stat } from "node:fs/promises";
import { basename, dirname } from "node:path";
import { text } from "node:stream/consumers";
import { rgPath } from "@vscode/ripgrep";
import { confine } from "./confinement.ts";
import { repositoryOf } from "./repository.ts";
import { type Listing, rowMeter } from "./rows.ts";

export interface GrepArgs {
  path?: string;
  pattern: string;
  glob?: string;
  ignoreCase?: boolean;
  literal?: boolean;
  context?: number;
  limit?: number;
}

/** Each line then comes as `./path\0number:text`, or with `-` for a line of context. */
const FORMAT = "--no-config --hidden --null --with-filename --line-number --no-heading --no-context-separator".split(
  " ",
);
/** It may follow ripgrep's one line of prose, on a file that turned out to be binary. */
const LINE = /(?:[^\0\n]*: WARNING: stopped searching [^\0\n]*\n)?\.[/\\]([^\0]+)\0(\d+)([:-])([^\n]*)\n/y;

function flagsOf({ glob, ignoreCase, literal, context, limit }: GrepArgs, folder: string, isFile: boolean): string[] {
  return [
    ignoreCase && "--ignore-case",
    literal && "--fixed-strings",
    // ripgrep never matches a leading `./`.
    glob && `--glob=${glob.replace(/^(!?)(?:\.\/)+/, "$1")}`,
    "--glob=!.git",
    !!context && `--context=${Math.min(context, 2 ** 31)}`,
    // In order, the search can stop at the limit. It then has only one thread.
    limit !== undefined && "--sort=path",
    isFile && "--text",
    repositoryOf(folder) === undefined && "--no-require-git",
    "--path-separator=/",
  ].filter((flag) => typeof flag === "string" && flag !== "") as string[];
}

/** Gives each line to `take` until that returns false. */
async function search(
  args: string[],
  cwd: string,
  signal: AbortSignal | undefined,
  take: (path: string, number: string, isMatch: boolean, line: string) => boolean,
): Promise<void> {
  const child = spawn(rgPath, args, { cwd, signal, stdio: ["ignore", "pipe", "pipe"] });
  const ended = Promise.all([once(child, "close"), text(child.stderr)]);
  ended.catch(() => {});
  try {
    let rest = "";
    for await (const chunk of child.stdout.setEncoding("utf8")) {
      rest += chunk;
      if (!chunk.includes("\n")) continue;
      let end = 0;
      LINE.lastIndex = 0;
      for (let found = LINE.exec(rest); found; found = LINE.exec(rest)) {
        end = LINE.lastIndex;
        const line = found[4] ?? "";
        if (!take(found[1] ?? "", found[2] ?? "", found[3] === ":", line.endsWith("\r") ? line.slice(0, -1) : line))
          return;
      }
      rest = rest.slice(end);
    }
    const [[code], complaint] = await ended;
    if (code !== 0 && code !== 1) throw new Error(complaint.trim().replace(/^rg: /gm, "") || "ripgrep was stopped");
    if (rest.includes("\0")) throw new Error("ripgrep gave a line that could not be read, so rows would be missing");
  } finally {
    child.kill();
  }
}

export default async function grep(args: GrepArgs, { cwd, limits, signal }: Listing): Promise<string[]> {
  const { pattern, context = 0, limit = Infinity } = args;
  const start = confine(cwd, args.path);
  const about = await stat(start);
  if (!about.isFile() && !about.isDirectory()) throw new Error(`${args.path} is neither a file nor a folder`);
  const [folder, target] = about.isFile() ? [dirname(start), `./${basename(start)}`] : [start, "."];
  // A file that is asked for keeps the name that it was asked by, even if that is a symlink's.
  const givenName = about.isFile() ? basename(args.path ?? start) : undefined;
  const metered = rowMeter(limits);
  const files: { path: string; order: string; rows: string[] }[] = [];
  let [matches, lastMatch] = [0, ""];

  const command = [...FORMAT, ...flagsOf(args, folder, about.isFile()), "--", pattern, target];
  await search(command, folder, signal, (path, number, isMatch, line) => {
    const isFull = matches >= limit;
    let file = files.at(-1);
    if (isFull && (file?.path !== path || Number(number) > Number(lastMatch) + context)) return false;
    if (file?.path !== path) {
      // Rows that live on as pieces cost the collector more than the search takes.
      if (file) file.rows = [file.rows.join("\n")];
      file = { path, order: path.replaceAll("/", "\0"), rows: [] };
      files.push(file);
    }
    const counts = isMatch && !isFull;
    const name = givenName ?? path;
    file.rows.push(metered(counts ? `${name}:${number}: ${line}` : `${name}-${number}- ${line}`));
    if (counts) [matches, lastMatch] = [matches + 1, number];
    return matches < limit || context > 0;
  });
  return files.sort((a, b) => (a.order < b.order ? -1 : 1)).map(({ rows }) => rows.join("\n"));
}
