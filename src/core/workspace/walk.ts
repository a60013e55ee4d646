// The files under a folder as git would see them: without `.git` and what `.gitignore` names. Symlinks are not followed.
import { readdir, readFile } from "node:fs/promises";
import { join, relative, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import picomatch from "picomatch";

export interface Found {
  /** From the folder that is searched, with `/` between its parts. */
  path: string;
  kind: "file" | "folder" | "other";
}

interface Rules {
  folder: string;
  patterns: Ignore;
}

async function withRulesOf(folder: string, outer: Rules[]): Promise<Rules[]> {
  const text = await readFile(join(folder, ".gitignore"), "utf8").catch(() => "");
  return text
    ? [{ folder, patterns: ignore({ ignorecase: false, allowRelativePaths: true }).add(text) }, ...outer]
    : outer;
}

function isIgnored(path: string, isFolder: boolean, rules: Rules[]): boolean {
  for (const { folder, patterns } of rules) {
    const { ignored, unignored } = patterns.test(relative(folder, path).replaceAll(sep, "/") + (isFolder ? "/" : ""));
    if (ignored || unignored) return ignored;
  }
  return false;
}

async function* under(folder: string, prefix: string, outer: Rules[]): AsyncGenerator<Found> {
  const entries = (await readdir(folder, { withFileTypes: true })).sort((a, b) => (a.name < b.name ? -1 : 1));
  const rules = entries.some((entry) => entry.name === ".gitignore" && entry.isFile())
    ? await withRulesOf(folder, outer)
    : outer;
  for (const entry of entries) {
    const path = join(folder, entry.name);
    if (entry.name === ".git" || isIgnored(path, entry.isDirectory(), rules)) continue;
    yield { path: prefix + entry.name, kind: entry.isDirectory() ? "folder" : entry.isFile() ? "file" : "other" };
    if (entry.isDirectory()) yield* under(path, `${prefix}${entry.name}/`, rules);
  }
}

/** `start` is inside `root`. An ignored folder is searched when it is asked for by name. */
export async function* walk(root: string, start: string): AsyncGenerator<Found> {
  let [folder, rules] = [root, [] as Rules[]];
  for (const step of relative(root, start).split(sep).filter(Boolean)) {
    rules = await withRulesOf(folder, rules);
    folder = join(folder, step);
    if (isIgnored(folder, true, rules)) rules = [];
  }
  yield* under(start, "", rules);
}

/** A pattern without a slash matches a name at any depth. */
export function globMatcher(pattern: string): (path: string) => boolean {
  const [, negation, glob = ""] = /^(!?)(?:\.\/)*(.*)$/s.exec(pattern) ?? [];
  const matches = picomatch(glob.includes("/") ? glob : `**/${glob}`, { dot: true });
  return (path) => matches(path) !== (negation === "!");
}
