// Reads a session file line by line, so that its size does not matter. Memory holds the tree, and no large value.
import { read, readSync } from "node:fs";
import { promisify } from "node:util";
import type { SessionEntry } from "../api/extension.ts";
import { isObject, tryParseJson } from "../base/json.ts";

const VERSION = 1;
const HEADER_TYPE = "codemode-session";
const HEADER_START = `{"type":"${HEADER_TYPE}",`;
const CHUNK_BYTES = 1024 * 1024;
const HELD_LINE_BYTES = 4096;

export interface Contents {
  /** Absent while the file has no header. */
  id?: string;
  entries: SessionEntry[];
  /** The bytes that hold whole lines. A crash may have left part of one after them. */
  wholeBytes: number;
  lacksNewline: boolean;
}

interface Line {
  bytes: Buffer;
  start: number;
  isEnded: boolean;
}

export const headerOf = (id: string): object => ({ type: HEADER_TYPE, version: VERSION, id });

const isEntry = (value: unknown): value is SessionEntry =>
  isObject(value) &&
  typeof value.id === "string" &&
  typeof value.type === "string" &&
  (value.parentId === null || typeof value.parentId === "string");

const readAt = promisify(read);

/** `readline` gives no offsets, and does not tell whether the last line was ended. */
async function* linesOf(fd: number): AsyncGenerator<Line> {
  let [parts, start] = [[] as Buffer[], 0];
  for (let position = 0; ; ) {
    const { buffer, bytesRead } = await readAt(fd, Buffer.allocUnsafe(CHUNK_BYTES), 0, CHUNK_BYTES, position);
    if (bytesRead === 0) break;
    position += bytesRead;
    const chunk = buffer.subarray(0, bytesRead);
    let from = 0;
    for (let end = chunk.indexOf(0x0a); end >= 0; end = chunk.indexOf(0x0a, from)) {
      const bytes = Buffer.concat([...parts, chunk.subarray(from, end)]);
      yield { bytes, start, isEnded: true };
      [parts, start, from] = [[], start + bytes.length + 1, end + 1];
    }
    parts.push(chunk.subarray(from));
  }
  yield { bytes: Buffer.concat(parts), start, isEnded: false };
}

function idIn(header: unknown, path: string): string {
  if (!isObject(header) || header.type !== HEADER_TYPE)
    throw new Error(`${path} is not a codemode session file. Name a new file.`);
  if (header.version === VERSION) return String(header.id);
  throw new Error(
    `${path} has format version ${JSON.stringify(header.version)}, and this release reads ${VERSION}. Upgrade codemode-engine.`,
  );
}

/** Nothing reads a past call's arguments or result. An extension's data is read again whenever it is asked for. */
function withoutLargeData({ id, parentId, type, customType }: SessionEntry, fd: number, start: number, size: number) {
  if (type !== "custom") return { id, parentId, type };
  return {
    id,
    parentId,
    type,
    customType,
    get data(): unknown {
      const bytes = Buffer.allocUnsafe(size);
      return JSON.parse(bytes.toString("utf8", 0, readSync(fd, bytes, 0, size, start))).data;
    },
  };
}

/** The entries need `fd` to stay open. */
export async function readSession(fd: number, path: string): Promise<Contents> {
  const contents: Contents = { entries: [], wholeBytes: 0, lacksNewline: false };
  const seen = new Set<string | null>([null]);
  let number = 0;
  for await (const { bytes, start, isEnded } of linesOf(fd)) {
    number++;
    const text = bytes.toString().trim();
    const value = tryParseJson(text);
    const mayBeOurs = number > 1 || HEADER_START.startsWith(text.slice(0, HEADER_START.length));
    if (!isEnded && !isObject(value) && mayBeOurs) break;
    contents.wholeBytes = start + bytes.length + Number(isEnded);
    contents.lacksNewline = !isEnded;
    if (text === "") continue;
    if (contents.id === undefined) contents.id = idIn(value, path);
    else if (isEntry(value) && seen.has(value.parentId) && !seen.has(value.id)) {
      seen.add(value.id);
      contents.entries.push(bytes.length > HELD_LINE_BYTES ? withoutLargeData(value, fd, start, bytes.length) : value);
    } else throw new Error(`${path}:${number} is damaged. Restore that line, or delete it and those after it.`);
  }
  return contents;
}
