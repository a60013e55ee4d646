// One script's records as bytes. The first line states the format. Each other is the JSON of the script's state or of an
// entry, which replaces any before it of that id. The bytes of an entry's reply follow its line.
import { isObject, tryParseJson } from "../../../base/json.ts";
import { FORMAT_VERSION } from "../../../vm/binary/format.ts";
import { copyPacked, type Packed, wrapBytes } from "../../../vm/binary/packed.ts";
import { type Entry, newScript, type Script, sizeOf } from "./entry.ts";
import { inSlices } from "./slices.ts";

export const VERSION = 1;
const LENGTH_DIGITS = 12;
const START = `{"version":${VERSION},"valueFormat":${FORMAT_VERSION},"length":`;

/** `length` is the file's when its script ended, and 0 until then. It tells a file that was cut from a script that was. */
export const headerFor = (length: number): string => `${START}${String(length).padStart(LENGTH_DIGITS)}}\n`;
const HEADER_BYTES = headerFor(0).length;

function lineOf(item: Entry | Script): string {
  if ("entries" in item) {
    const { turn, begunAt, isComplete, staleUpTo, staleReadsUpTo } = item;
    return `${JSON.stringify({ state: { turn, begunAt, isComplete, staleUpTo, staleReadsUpTo } })}\n`;
  }
  const { reply } = item;
  return `${JSON.stringify(reply ? { ...item, reply: { ...reply, value: reply.value.size } } : item)}\n`;
}

export function encode(start: string, items: Iterable<Entry | Script>): Buffer {
  const pieces: (string | Packed)[] = [start];
  for (const item of items) {
    pieces.push(lineOf(item));
    if ("reply" in item && item.reply) pieces.push(item.reply.value);
  }
  const size = pieces.reduce(
    (sum, piece) => sum + (typeof piece === "string" ? Buffer.byteLength(piece) : piece.size),
    0,
  );
  const bytes = Buffer.allocUnsafe(size);
  let at = 0;
  for (const piece of pieces)
    at = typeof piece === "string" ? at + bytes.write(piece, at) : copyPacked(piece, bytes, at);
  return bytes;
}

/** Each whole item with where it ends, and `undefined` for a damaged one. A crash may have cut off the last. */
function* itemsIn(bytes: Buffer): Generator<[item: Entry | { state: object }, end: number] | undefined> {
  for (let at = HEADER_BYTES, end = bytes.indexOf("\n", at); end >= 0; end = bytes.indexOf("\n", at)) {
    const item = tryParseJson(bytes.toString("utf8", at, end));
    if (!isObject(item) || !(isObject(item.state) || typeof item.key === "string")) return yield undefined;
    at = end + 1;
    if (isObject(item.reply)) {
      const size = item.reply.value;
      if (typeof size !== "number" || size < 0) return yield undefined;
      if (at + size > bytes.length) return;
      item.reply.value = wrapBytes(bytes.subarray(at, at + size));
      at += size;
    }
    yield [item as unknown as Entry, at];
  }
}

/** The script, and how many of the bytes are sound. `begunAt` stands if the file does not tell. */
export async function decode(id: string, bytes: Buffer, begunAt: number): Promise<{ script: Script; length: number }> {
  const script: Script = { ...newScript(id, null, begunAt), isRunning: false };
  const header = bytes.toString("latin1", 0, HEADER_BYTES);
  const endedAt = Number(header.slice(START.length, -"}\n".length));
  if (header !== headerFor(endedAt)) return { script: { ...script, isComplete: bytes.length === 0 }, length: 0 };

  const entries = new Map<string, Entry>();
  let [length, isSound] = [HEADER_BYTES, true];
  await inSlices(itemsIn(bytes), (found) => {
    if (!found) isSound = false;
    else if ("state" in found[0]) Object.assign(script, found[0].state);
    else entries.set(found[0].id, found[0]);
    length = found?.[1] ?? length;
  });
  script.isComplete &&= isSound && length >= endedAt;
  script.entries = new Set(entries.values());
  script.bytes = entries.values().reduce((sum, entry) => sum + sizeOf(entry), 0);
  return { script, length };
}
