import { realpath } from "node:fs/promises";
import { isAbsolute, relative, resolve, sep } from "node:path";

function isInside(root: string, path: string): boolean {
  const steps = relative(root, path);
  return steps !== ".." && !steps.startsWith(`..${sep}`) && !isAbsolute(steps);
}

/** The real path of `given`, which must exist inside `cwd` once every symlink is followed. */
export async function confine(cwd: string, given = "."): Promise<{ root: string; path: string }> {
  const root = await realpath(cwd);
  const outside = new Error(`${given} is outside the current folder, which is all that this tool may read`);
  const wanted = resolve(root, given);
  // An error for a path outside would tell whether it exists.
  const path = await realpath(wanted).catch((error) => Promise.reject(isInside(root, wanted) ? error : outside));
  if (!isInside(root, path)) throw outside;
  return { root, path };
}
