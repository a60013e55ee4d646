// Makes sure that a text is one version of its file. It looks at the file's times and size, and never at its bytes.
import { type Stats, statSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

const TRIES = 4;
/** Two writes within one tick of the file system's clock leave the same times. */
const TICK_MS = 16;
/** Longer than a writer's pause between two blocks. */
const SETTLE_MS = 50;
/** A file that is half written is empty, or ends at a block. */
const BLOCK_BYTES = 4096;

/** For a reading that saw a change by itself. */
export class FileChanged extends Error {}

export interface Reading {
  text: string;
  /** Set when it took more than one call: whether the tool's account fits a file of this size. */
  fits?(fileBytes: number): boolean;
}

function statOf(path: string): Stats | undefined {
  try {
    const about = statSync(path);
    return about.isFile() ? about : undefined;
  } catch {
    return undefined;
  }
}

const isSame = (a?: Stats, b?: Stats): boolean =>
  a?.ino === b?.ino && a?.size === b?.size && a?.mtimeMs === b?.mtimeMs && a?.ctimeMs === b?.ctimeMs;

const ageOf = (about?: Stats): number => Math.max(0, Date.now() - (about?.ctimeMs ?? 0));

/** Reads until a reading stands, or gives `undefined`. */
export async function readUnchanged(path: string, read: () => Promise<Reading>): Promise<string | undefined> {
  let earlier: Reading | undefined;
  for (let tries = 0; tries < TRIES; tries++) {
    const before = statOf(path);
    const isFresh = ageOf(before) < TICK_MS;
    const reading = await read().catch((error) => {
      if (error instanceof FileChanged || !isSame(before, statOf(path))) return undefined;
      throw error;
    });
    if (before && reading && (reading.fits || before.size % BLOCK_BYTES === 0)) {
      const wait = SETTLE_MS - ageOf(before);
      if (wait > 0) await sleep(wait);
    }
    const isStill = isSame(before, statOf(path));
    if (reading?.fits) {
      // Times prove nothing of a file that the tool reads elsewhere, or of two writes in one tick. Two equal readings do.
      const timesTell = before && !isFresh && reading.fits(before.size);
      if (isStill && (timesTell || reading.text === earlier?.text)) return reading.text;
    } else if (reading) {
      // A log never stands still, and what it held a moment ago is still its start.
      const hasOnlyGrown = earlier?.text && !earlier.fits && reading.text.startsWith(earlier.text);
      if (isStill || hasOnlyGrown) return reading.text;
    }
    earlier = isStill || !reading?.fits ? reading : undefined;
  }
  return undefined;
}
