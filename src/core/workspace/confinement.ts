import { isAbsolute, relative, resolve, sep } from "node:path";
import { realPathOf } from "../../base/real-path.ts";

function isInside(root: string, path: string): boolean {
  const steps = relative(root, path);
  return steps !== ".." && !steps.startsWith(`..${sep}`) && !isAbsolute(steps);
}

/** The real path of `given`, which must lie inside `cwd` once every symlink is followed. It need not exist. */
export function confine(cwd: string, given = "."): string {
  const root = realPathOf(resolve(cwd));
  const wanted = resolve(root, given);
  try {
    const path = realPathOf(wanted);
    if (isInside(root, path)) return path;
  } catch (error) {
    // An error for a path outside would tell what is there.
    if (isInside(root, wanted)) throw error;
  }
  throw new Error(`${given} is outside the current folder, which is all that this tool may reach`);
}
