// Another program may be writing a file in place. Its bytes count only if it lay still before and while they were read.
import { readFile, stat } from "node:fs/promises";
import { setTimeout as delay } from "node:timers/promises";

/** Longer than a tick of the file system's clock, within which two changes get the same time. */
const STILL_MS = 20;
const ATTEMPTS = 5;

export async function readSteadily(path: string, name: string): Promise<Buffer> {
  let last: Buffer | undefined;
  let onlyGrows = true;
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const before = await stat(path);
    if (last || Math.abs(Date.now() - before.ctimeMs) < STILL_MS) await delay(STILL_MS * (attempt + 1));
    const bytes = await readFile(path);
    const after = await stat(path);
    if (before.ino === after.ino && before.size === after.size && before.ctimeMs === after.ctimeMs) return bytes;
    onlyGrows &&= !last || (bytes.length > last.length && last.equals(bytes.subarray(0, last.length)));
    last = bytes;
  }
  // A busy log never lies still, and what it holds so far is no mix.
  if (last && onlyGrows) return last;
  throw new Error(`${name} kept changing while it was read. Try again when it has been written.`);
}
