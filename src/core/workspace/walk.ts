// What is under a folder, without `.git` and what ignore files name. Symlinks are listed and not followed.
import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { dirname, join, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { repositoryOf } from "./repository.ts";

/** Later ones win. */
const IGNORE_FILES = [".git/info/exclude", ".gitignore", ".ignore"];

export interface Found {
  /** From the folder that is searched, with `/` between its parts. */
  path: string;
  isFolder: boolean;
}

interface Rules {
  /** With its closing separator. */
  folder: string;
  patterns: Ignore;
}

async function withRulesOf(folder: string, outer: Rules[]): Promise<Rules[]> {
  const texts = await Promise.all(IGNORE_FILES.map((name) => readFile(join(folder, name), "utf8").catch(() => "")));
  const patterns = ignore({ ignorecase: false, allowRelativePaths: true }).add(texts.join("\n"));
  // The rules of one repository do not reach into another inside it.
  const inherited = existsSync(join(folder, ".git")) ? [] : outer;
  return texts.some(Boolean) ? [{ folder: join(folder, sep), patterns }, ...inherited] : inherited;
}

function isIgnored(path: string, isFolder: boolean, rules: Rules[]): boolean {
  for (const { folder, patterns } of rules) {
    const { ignored, unignored } = patterns.test(
      path.slice(folder.length).replaceAll(sep, "/") + (isFolder ? "/" : ""),
    );
    if (ignored || unignored) return ignored;
  }
  return false;
}

async function* under(folder: string, prefix: string, outer: Rules[]): AsyncGenerator<Found> {
  const entries = (await readdir(folder, { withFileTypes: true })).sort((a, b) => (a.name < b.name ? -1 : 1));
  const hasRules = entries.some(({ name }) => name === ".git" || IGNORE_FILES.includes(name));
  const rules = hasRules ? await withRulesOf(folder, outer) : outer;
  for (const entry of entries) {
    const [path, isFolder] = [join(folder, entry.name), entry.isDirectory()];
    if (entry.name === ".git" || isIgnored(path, isFolder, rules)) continue;
    yield { path: prefix + entry.name, isFolder };
    if (isFolder) yield* under(path, `${prefix}${entry.name}/`, rules);
  }
}

/** The rules of the folders above. An ignored folder is searched when it is asked for by name. */
async function rulesAbove(folder: string, top: string | undefined): Promise<Rules[]> {
  const parent = dirname(folder);
  if (folder === top || folder === parent) return [];
  const rules = await withRulesOf(parent, await rulesAbove(parent, top));
  return isIgnored(folder, true, rules) ? [] : rules;
}

export async function* walk(start: string): AsyncGenerator<Found> {
  yield* under(start, "", await rulesAbove(start, repositoryOf(start)));
}
