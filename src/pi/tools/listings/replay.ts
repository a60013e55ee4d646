// Has a listing tool give rows again from a private copy, few enough at a time that it cuts nothing. Its hooks thus see
// each row, with the path and line number that it has in the original.
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { JsonObject } from "../../../base/json.ts";
import { onCopy, withPrivateCopy } from "../private-copy.ts";
import type { Search } from "./listing.ts";
import { lacksRows, NO_LIMIT, pageOf } from "./page.ts";

const BATCH_BYTES = 51_000;
/** A batch is written in one go, which must not hold the thread for long. */
const BATCH_FILES = 600;
const BATCHES_AT_ONCE = 2;

export interface Batch {
  /** By path. A folder's ends in a slash. */
  files: Iterable<readonly [path: string, content: string]>;
  /** The call for a copy that is at `place`. */
  args(place: string): JsonObject;
}

/** Runs of items that one call can give. `bytesOf` is what an item adds to the output, after the one before it. */
export function* batchesOf<T>(
  items: Iterable<T>,
  fileOf: (item: T) => string,
  bytesOf: (item: T, previous: T | undefined) => number,
): Generator<T[]> {
  let batch: T[] = [];
  let [files, bytes] = [0, 0];
  for (const item of items) {
    const previous = batch.at(-1);
    files += previous !== undefined && fileOf(previous) === fileOf(item) ? 0 : 1;
    bytes += bytesOf(item, previous);
    if (previous !== undefined && (bytes > BATCH_BYTES || files > BATCH_FILES)) {
      yield batch;
      [batch, files, bytes] = [[], 1, bytesOf(item, undefined)];
    }
    batch.push(item);
  }
  if (batch.length > 0) yield batch;
}

function build(place: string, folder: string, files: Batch["files"]): void {
  // No ignore file, in the copy or above it, may hide a row. Some versions of fd need to be in a repository.
  mkdirSync(join(folder, ".git"));
  for (const name of [".ignore", ".rgignore"]) writeFileSync(join(folder, name), "!*\n");
  const made = new Set<string>();
  for (const [name, content] of files) {
    const path = join(place, name);
    if (!path.startsWith(place)) throw new Error("a hook on the shell changed the paths");
    const parent = name.endsWith("/") ? path.slice(0, -1) : dirname(path);
    if (!made.has(parent)) mkdirSync(parent, { recursive: true });
    made.add(parent);
    if (!name.endsWith("/")) writeFileSync(path, content);
  }
}

/** The rows of each batch, in order. `original` is the folder that the copies stand for. */
export async function replay<T>(
  batches: Iterator<T>,
  describe: (batch: T) => Batch,
  { call, listing, original }: Pick<Search, "call" | "listing"> & { original: string },
): Promise<{ batch: T; rows: string[] }[]> {
  const results: { batch: T; rows: string[] }[] = [];
  async function work(): Promise<void> {
    for (let next = batches.next(); !next.done; next = batches.next()) {
      const result = { batch: next.value, rows: [] as string[] };
      results.push(result);
      await nextTurn();
      const { files, args } = describe(result.batch);
      const page = await withPrivateCopy(original, async (place, folder) => {
        build(place, folder, files);
        return pageOf(await onCopy(call, { ...args(place), limit: NO_LIMIT }), listing);
      });
      if (lacksRows(page)) throw new Error("it cuts even a part of them");
      result.rows = page.rows;
    }
  }
  // A failure stops the others, and waits for them, so that no copy outlives the call.
  const workers = Array.from({ length: BATCHES_AT_ONCE }, () => work().finally(() => batches.return?.()));
  await Promise.allSettled(workers);
  await Promise.all(workers);
  return results;
}
