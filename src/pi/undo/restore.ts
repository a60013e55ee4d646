// Puts one script's files back, each only if it is still what the script left.
import { rm, rmdir, writeFile } from "node:fs/promises";
import { realPathOf } from "../../base/real-path.ts";
import { messageOf } from "../../base/text.ts";
import { type Archive, type Change, isReal } from "./archive.ts";
import { snapshotOf } from "./disk.ts";

export interface Restored {
  path: string;
  result: "restored" | "removed" | "unchanged" | "left";
  /** For a file that was left: why, and where its earlier bytes are. */
  reason?: string;
  copy?: string;
}

async function restore({ path, before, after, problem }: Change, archive: Archive): Promise<Restored> {
  const copy = before === null ? undefined : await archive.copyOf(before);
  const left = (reason: string): Restored => ({ path, result: "left", reason, copy: copy?.path });
  if (problem) return left(problem);
  try {
    if (realPathOf(path) !== path) return left("changed since");
    const { version } = await snapshotOf(path, { undoBytes: Infinity });
    if (version === before) return { path, result: "unchanged" };
    if (!after.includes(version)) return left(version ? "changed since" : "deleted since");
    if (before !== null && !copy) return left("the copy is no longer kept");
    // In place, as the script wrote it: the mode, the owner and hard links stay.
    await (copy ? writeFile(path, copy.bytes) : rm(path));
    return { path, result: copy ? "restored" : "removed" };
  } catch (error) {
    return left(messageOf(error));
  }
}

export async function restoreAll(changes: Change[], archive: Archive): Promise<Restored[]> {
  const results: Restored[] = [];
  for (const change of changes.filter(isReal)) results.push(await restore(change, archive));
  const deepestFirst = [...new Set(changes.flatMap(({ folders }) => folders))].sort((a, b) => b.length - a.length);
  // One that holds anything else stays.
  for (const folder of deepestFirst) await rmdir(folder).catch(() => {});
  return results.reverse();
}
