// `find`, with the globs of Pi's, which are fd's. ripgrep cannot do this job: it lists neither folders nor symlinks.
import { basename, isAbsolute, join, sep } from "node:path";
import picomatch from "picomatch";
import { confine } from "./confinement.ts";
import { type Listing, rowMeter } from "./rows.ts";
import { walk } from "./walk.ts";

/** A pattern without a slash matches a name at any depth, and one without a capital matches either case. */
function matcherOf(pattern: string, start: string): (path: string) => boolean {
  const glob = pattern.replaceAll(sep, "/").replace(/^(?:\.\/)+/, "") || "*";
  // picomatch would read `(a|b)` as a group, and `src/**` as `src` too.
  const exact = glob
    .replace(/\\.|[()|]/g, (mark) => (mark.length > 1 ? mark : `\\${mark}`))
    .replace(/\/\*\*$/, "/**/*");
  const nocase = glob === glob.toLowerCase();
  const matches = picomatch(exact, { dot: true, noext: true, nonegate: true, posix: true, nocase });
  if (isAbsolute(glob)) return (path) => matches(join(start, path).replaceAll(sep, "/"));
  return glob.includes("/") ? (path) => matches(path) : (path) => matches(basename(path));
}

export default async function find(
  { pattern, path, limit }: { pattern: string; path?: string; limit?: number },
  { cwd, limits, signal }: Listing,
): Promise<string[]> {
  const start = confine(cwd, path);
  const [matches, metered] = [matcherOf(pattern, start), rowMeter(limits)];
  const rows: string[] = [];
  for await (const found of walk(start)) {
    signal?.throwIfAborted();
    if (matches(found.path) && rows.push(metered(found.path + (found.isFolder ? "/" : ""))) === limit) break;
  }
  return rows;
}
