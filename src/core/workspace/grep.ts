import { readFile, stat } from "node:fs/promises";
import { basename, join } from "node:path";
import { createContext, Script } from "node:vm";
import { confine } from "./confinement.ts";
import { type Found, globMatcher, walk } from "./walk.ts";

/** The pattern runs on the host's thread, where one that backtracks without end would stop everything. */
const MATCH_TIMEOUT_MS = 2000;

export interface GrepArgs {
  path?: string;
  pattern: string;
  glob?: string;
  ignoreCase?: boolean;
  literal?: boolean;
  context?: number;
}

function lineMatcher({ pattern, literal, ignoreCase }: GrepArgs): (lines: string[]) => number[] {
  const source = literal ? pattern.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&") : pattern.replace(/^\(\?i\)/, "");
  const flags = `${ignoreCase || (!literal && source !== pattern) ? "i" : ""}${/\\p\{/i.test(source) ? "u" : ""}`;
  const expression = new RegExp(source, flags);
  const [script, context] = [new Script("search()"), createContext()];
  return (lines) => {
    context.search = () => lines.flatMap((line, index) => (expression.test(line) ? index : []));
    try {
      return script.runInContext(context, { timeout: MATCH_TIMEOUT_MS });
    } catch {
      throw new Error("The pattern takes too long to match. Avoid nested repeats such as (a+)+");
    }
  };
}

/** One row for each match, which holds its lines of context too. */
export default async function* grep(args: GrepArgs, cwd: string, signal?: AbortSignal): AsyncGenerator<string> {
  const { root, path: start } = await confine(cwd, args.path);
  const { context = 0 } = args;
  const about = await stat(start);
  const files = about.isDirectory()
    ? walk(root, start)
    : [{ path: basename(start), kind: about.isFile() ? "file" : "other" } as Found];
  const [isWanted, matchesIn] = [globMatcher(args.glob ?? "*"), lineMatcher(args)];
  for await (const { path, kind } of files) {
    if (kind !== "file" || !isWanted(path)) continue;
    const bytes = await readFile(about.isDirectory() ? join(start, path) : start, { signal });
    if (bytes.length === 0 || bytes.includes(0)) continue;
    const lines = new TextDecoder()
      .decode(bytes)
      .replace(/\r?\n$/, "")
      .split(/\r?\n/);
    const matches = matchesIn(lines);
    let shown = 0;
    for (const [nth, match] of matches.entries()) {
      const from = Math.max(shown, match - context);
      shown = Math.min(match + context + 1, matches[nth + 1] ?? Infinity);
      const row = (line: string, index: number) =>
        from + index === match ? `${path}:${match + 1}: ${line}` : `${path}-${from + index + 1}- ${line}`;
      yield lines.slice(from, shown).map(row).join("\n");
    }
  }
}
