import { lstatSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, sep } from "node:path";

/** Where a write to the absolute `path` lands: every symlink is followed, also one whose target does not exist yet. */
export function realPathOf(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT" || dirname(path) === path) throw error;
  }
  const folder = realPathOf(dirname(path));
  const place = join(folder, basename(path));
  if (!lstatSync(place, { throwIfNoEntry: false })?.isSymbolicLink()) return place;
  const target = readlinkSync(place);
  // Not joined, as that would cancel a `..` against a symlink before it.
  return realPathOf(isAbsolute(target) ? target : folder + sep + target);
}

/** As `realPathOf`, but a path that cannot be followed stays as it is, for whoever opens it to complain of. */
export function followed(path: string): string {
  try {
    return realPathOf(path);
  } catch {
    return path;
  }
}
