// A session's records on disk, so that they outlive the process: a file of JSON lines for each script. The first line
// states the format, and each other is the script's state or an entry, which replaces any before it of that id.
import { appendFileSync, closeSync, openSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isObject, tryParseJson } from "../../../base/json.ts";
import { DAY_MS, nameFor, OwnFiles } from "../../../base/own-files.ts";
import { messageOf } from "../../../base/text.ts";
import { FORMAT_VERSION } from "../../../vm/binary/format.ts";
import { bytesOf } from "../../../vm/binary/packed.ts";
import { type Entry, type Script, sizeOf } from "./entry.ts";

const KIND = { name: "records", version: 1, bounds: { bytes: 512 * 2 ** 20, ageMs: 30 * DAY_MS } };
const HEADER = JSON.stringify({ version: KIND.version, valueFormat: FORMAT_VERSION });
/** An answer is written with the next call, or after this long. A crash in between only makes its outcome unknown. */
const FLUSH_MS = 25;

interface Writing {
  changed: Set<Entry | Script>;
  file?: number;
}

function lineOf(item: Entry | Script): string {
  if ("entries" in item) {
    const { turn, begunAt, isComplete, staleUpTo, staleReadsUpTo } = item;
    return JSON.stringify({ state: { turn, begunAt, isComplete, staleUpTo, staleReadsUpTo } });
  }
  const reply = item.reply && { ...item.reply, value: Buffer.from(bytesOf(item.reply.value)).toString("base64") };
  return JSON.stringify({ ...item, reply });
}

function scriptIn(id: string, text: string): Script {
  // A crash may cut off the last line, before its call was sent. Whoever goes on writing leaves an empty one after it.
  const [header, ...lines] = text
    .split("\n")
    .filter((line, index, all) => line && (all[index + 1] || (index + 1 < all.length && tryParseJson(line))));
  const state = { turn: null, begunAt: Infinity, isComplete: true, staleUpTo: 0, staleReadsUpTo: 0 };
  const entries = new Map<string, Entry>();
  let isSound = header === HEADER || header === undefined;
  for (const line of isSound ? lines.map(tryParseJson) : []) {
    if (isObject(line) && isObject(line.state)) Object.assign(state, line.state);
    else if (isObject(line) && typeof line.id === "string" && typeof line.key === "string") {
      const { reply } = line;
      if (isObject(reply)) {
        const bytes = Buffer.from(String(reply.value), "base64");
        reply.value = { parts: [bytes], size: bytes.length };
      }
      entries.set(line.id, line as unknown as Entry);
    } else isSound = false;
  }
  const bytes = entries.values().reduce((sum, entry) => sum + sizeOf(entry), 0);
  const isComplete = state.isComplete && isSound;
  return { ...state, id, isComplete, entries: new Set(entries.values()), bytes, isRunning: false };
}

export class RecordFiles {
  /** Why nothing is written any more. */
  problem: string | undefined;
  readonly #files = new OwnFiles(KIND);
  readonly #prefix: string;
  /** The scripts that have a file. */
  readonly #saved = new Set<string>();
  readonly #writing = new Map<Script, Writing>();
  #timer: NodeJS.Timeout | undefined;

  constructor(sessionId: string) {
    this.#prefix = `${nameFor(sessionId)}-`;
  }

  /** Oldest first. */
  load(): Script[] {
    const scripts = this.#ids()
      .map((id) => scriptIn(id, this.#files.readBytes(this.#nameOf(id))?.toString() ?? ""))
      // A crash before a file had the script's state was before its first call, too.
      .filter(({ begunAt, isComplete }) => begunAt !== Infinity || !isComplete);
    const taken = new Set<string>();
    for (const script of scripts.sort((a, b) => b.begunAt - a.begunAt)) {
      this.#saved.add(script.id);
      for (const entry of script.entries) if (taken.size === taken.add(entry.id).size) script.entries.delete(entry);
    }
    return scripts.reverse();
  }

  /** A script has no file until its first `flush`, so one that only reads costs nothing here. */
  note(script: Script, item: Entry | Script): void {
    if (this.problem) return;
    const writing = this.#writing.get(script) ?? { changed: new Set() };
    this.#writing.set(script, writing);
    writing.changed.add(item);
    if (this.#saved.has(script.id)) this.#timer ??= setTimeout(() => this.#flushAll(), FLUSH_MS).unref();
  }

  flush(script: Script): void {
    const writing = this.#writing.get(script);
    if (!writing) return;
    try {
      const start = this.#saved.has(script.id) ? (writing.file === undefined ? ["\n"] : []) : [HEADER, lineOf(script)];
      const text = `${[...start, ...Array.from(writing.changed, lineOf)].join("\n")}\n`;
      writing.file ??= openSync(this.#files.place(this.#nameOf(script.id), text.length), "a", 0o600);
      this.#saved.add(script.id);
      if (writing.changed.size > 0) appendFileSync(writing.file, text);
      writing.changed.clear();
      if (!script.isRunning) this.#stopWriting(script);
    } catch (error) {
      this.problem = messageOf(error);
      // Part of the records would let a later process repeat what the rest held.
      for (const each of this.#writing.keys()) this.#stopWriting(each);
      for (const id of this.#saved) this.#delete(id);
    }
  }

  remove(script: Script): void {
    this.#stopWriting(script);
    if (this.#saved.has(script.id)) this.#delete(script.id);
  }

  #flushAll(): void {
    this.#timer = undefined;
    for (const script of this.#writing.keys()) if (this.#saved.has(script.id)) this.flush(script);
  }

  #stopWriting(script: Script): void {
    const file = this.#writing.get(script)?.file;
    this.#writing.delete(script);
    if (file !== undefined) closeSync(file);
  }

  #delete(id: string): void {
    this.#saved.delete(id);
    try {
      rmSync(join(this.#files.folder, this.#nameOf(id)), { force: true });
    } catch {
      // A folder that has become read-only keeps the file.
    }
  }

  #nameOf(id: string): string {
    return `${this.#prefix}${id}.jsonl`;
  }

  #ids(): string[] {
    try {
      const names = readdirSync(this.#files.folder).filter((name) => name.startsWith(this.#prefix));
      return names.map((name) => name.slice(this.#prefix.length, -".jsonl".length));
    } catch {
      return [];
    }
  }
}
