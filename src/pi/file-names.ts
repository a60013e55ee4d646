import { isAbsolute, relative, resolve, sep } from "node:path";
import { escaped } from "../base/terminal.ts";

/** A path as a person knows it: from `cwd` when it is inside, and on one line. */
export function nameOf(path: string, cwd: string): string {
  const steps = relative(cwd, resolve(cwd, path));
  return escaped(steps.startsWith(`..${sep}`) || isAbsolute(steps) ? path : steps).replace(/[\n\t]/g, " ");
}
