// One script's records as bytes. The first line states the format. Each other is the JSON of the script's state or of an
// entry, which replaces any before it of that id. The bytes of an entry's reply follow its line.
import { isObject, tryParseJson } from "../../../base/json.ts";
import { inSlices } from "../../../base/slices.ts";
import { FORMAT_VERSION } from "../../../vm/binary/format.ts";
import { copyPacked, piecesOf, wrapBytes } from "../../../vm/binary/packed.ts";
import { type Entry, newScript, type Script, sizeOf } from "./entry.ts";

export const VERSION = 1;
const LENGTH_DIGITS = 12;
const START = `{"version":${VERSION},"valueFormat":${FORMAT_VERSION},"length":`;

/** `length` is the file's when its script ended, and 0 until then. It tells a file that was cut from a script that was. */
export const headerFor = (length: number): string => `${START}${String(length).padStart(LENGTH_DIGITS)}}\n`;
const HEADER_BYTES = headerFor(0).length;

const scratch = Buffer.allocUnsafeSlow(256 * 1024);

function lineOf(item: Entry | Script): string {
  if ("entries" in item) {
    const { turn, begunAt, folder, isComplete, staleUpTo, staleReadsUpTo } = item;
    return `${JSON.stringify({ state: { turn, begunAt, folder, isComplete, staleUpTo, staleReadsUpTo } })}\n`;
  }
  const reply = item.reply && { kind: item.reply.kind, failure: item.reply.failure, value: item.reply.value.size };
  return `${JSON.stringify(reply ? { ...item, reply } : item)}\n`;
}

/** Each piece must be written before the next is taken, as they share one buffer. */
export function* encode(start: string, items: Iterable<Entry | Script>): Generator<Uint8Array> {
  let at = scratch.write(start);
  for (const item of items) {
    const line = lineOf(item);
    const reply = "reply" in item ? item.reply?.value : undefined;
    const mostBytes = 3 * line.length + (reply?.size ?? 0);
    if (at + mostBytes > scratch.length) {
      yield scratch.subarray(0, at);
      at = 0;
    }
    if (mostBytes <= scratch.length) {
      at += scratch.write(line, at);
      if (reply) at = copyPacked(reply, scratch, at);
    } else {
      yield Buffer.from(line);
      for (const piece of reply ? piecesOf(reply, scratch.length) : [])
        yield scratch.subarray(0, copyPacked(piece, scratch, 0));
    }
  }
  yield scratch.subarray(0, at);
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
  script.wasKilled = endedAt === 0;
  script.isComplete &&= isSound && length >= endedAt;
  await inSlices(entries.values(), (entry) => {
    script.entries.add(entry);
    script.bytes += sizeOf(entry);
  });
  return { script, length };
}
