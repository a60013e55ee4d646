// A file as it is on disk at one moment.
import { hash, subtle } from "node:crypto";
import { existsSync, lstatSync, readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname } from "node:path";
import { type Limits, theLimit } from "../../base/limits.ts";

/** Up to here, handing the work to another thread takes longer than doing it. */
export const SMALL_BYTES = 1024 * 1024;

/** The hash of a file's bytes, or `null` where there is no file. */
export type Version = string | null;

export interface Snapshot {
  version: Version;
  bytes: Buffer;
}

export const versionOf = async (bytes: Buffer): Promise<string> =>
  bytes.length <= SMALL_BYTES
    ? hash("sha256", bytes)
    : Buffer.from(await subtle.digest("SHA-256", bytes as Buffer<ArrayBuffer>)).toString("hex");

/** Throws the reason where there can be none. */
export async function snapshotOf(path: string, limits: Pick<Limits, "undoBytes">): Promise<Snapshot> {
  const about = lstatSync(path, { throwIfNoEntry: false });
  if (!about) return { version: null, bytes: Buffer.alloc(0) };
  if (!about.isFile()) throw new Error("not a regular file");
  if (about.size > limits.undoBytes) throw new Error(`over ${theLimit(limits, "undoBytes", "bytes")}`);
  const bytes = about.size <= SMALL_BYTES ? readFileSync(path) : await readFile(path);
  return { version: await versionOf(bytes), bytes };
}

/** The folders that a write to `path` would make. */
export function missingFoldersOf(path: string): string[] {
  const folder = dirname(path);
  return folder === path || existsSync(folder) ? [] : [folder, ...missingFoldersOf(folder)];
}
