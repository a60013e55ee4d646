// A session's records on disk, so that they outlive the process: a file for each script, which only grows.
import { closeSync, constants, ftruncateSync, openSync, renameSync, statSync, writeSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { DAY_MS, nameFor, OwnFiles } from "../../../base/own-files.ts";
import { inSlices } from "../../../base/slices.ts";
import { messageOf } from "../../../base/text.ts";
import { type Entry, isEmpty, type Script } from "./entry.ts";
import { decode, encode, headerFor, VERSION } from "./record-format.ts";

const KIND = { name: "records", version: VERSION, bounds: { bytes: 512 * 2 ** 20, ageMs: 30 * DAY_MS } };
const EXTENSION = ".log";
/** An answer is written with the next call, or after this long. A crash in between only makes its outcome unknown. */
const FLUSH_MS = 25;
const MAX_UNWRITTEN = 1000;
const LARGE_BYTES = 4 * 2 ** 20;

interface Writing {
  changed: Set<Entry | Script>;
  file?: number;
  /** While a large write lets the event loop have a turn. */
  pause?: Promise<void>;
}

export class RecordFiles {
  /** Why nothing is written any more. */
  problem: string | undefined;
  readonly #files = new OwnFiles(KIND);
  readonly #prefix: string;
  /** For each script that has a file, where its sound part ends. */
  readonly #lengths = new Map<string, number>();
  readonly #writing = new Map<Script, Writing>();
  #timer: NodeJS.Timeout | undefined;

  constructor(sessionId: string) {
    this.#prefix = `${nameFor(sessionId)}-`;
  }

  /** What other processes wrote, oldest first. */
  async load(): Promise<Script[]> {
    const scripts: Script[] = [];
    for (const id of this.#ids().filter((each) => !this.#lengths.has(each))) {
      const path = join(this.#files.folder, this.#nameOf(id));
      const about = statSync(path, { throwIfNoEntry: false });
      if (!about) continue;
      // A small file is read at once, so that the mark of an effect is saved before the process can end.
      const bytes =
        about.size < LARGE_BYTES ? this.#files.readBytes(this.#nameOf(id)) : await readFile(path).catch(() => {});
      const { script, length } = await decode(id, bytes || Buffer.from("unreadable"), about.mtimeMs);
      this.#lengths.set(id, length);
      if (!isEmpty(script)) scripts.push(script);
    }
    const taken = new Set<string>();
    for (const { entries } of scripts.sort((a, b) => b.begunAt - a.begunAt))
      await inSlices(entries, (entry) => (taken.has(entry.id) ? entries.delete(entry) : taken.add(entry.id)));
    return scripts.reverse();
  }

  /** Gives them all to another session, before that has loaded its own. Returns how many scripts they are of. */
  moveTo(sessionId: string): number {
    const [ids, heir, { folder }] = [this.#ids(), new RecordFiles(sessionId), this.#files];
    for (const id of ids) renameSync(join(folder, this.#nameOf(id)), join(folder, heir.#nameOf(id)));
    return ids.length;
  }

  /** A script has no file until its first `flush`, so one that only reads costs nothing here. */
  note(script: Script, item: Entry | Script): void {
    if (this.problem) return;
    const writing = this.#writing.get(script) ?? { changed: new Set() };
    this.#writing.set(script, writing);
    if (writing.changed.add(item).size >= MAX_UNWRITTEN && !writing.pause) void this.flush(script);
    else if (this.#lengths.has(script.id)) this.#timer ??= setTimeout(() => this.#flushAll(), FLUSH_MS).unref();
  }

  /** Gives a promise only if there is too much to write at once. */
  flush(script: Script): Promise<void> | undefined {
    const writing = this.#writing.get(script);
    if (writing?.pause) return writing.pause.then(() => this.flush(script));
    if (!writing || (writing.changed.size === 0 && script.isRunning)) return undefined;
    const { changed } = writing;
    writing.changed = new Set();
    const pieces = this.#lengths.get(script.id) ? encode("", changed) : encode(headerFor(0), [script, ...changed]);
    return this.#write(script, writing, pieces);
  }

  #write(script: Script, writing: Writing, pieces: Iterator<Uint8Array>): Promise<void> | undefined {
    try {
      const start = this.#lengths.get(script.id) ?? 0;
      let length = start;
      writing.file ??= this.#open(script.id, length);
      for (let next = pieces.next(); !next.done; next = pieces.next()) {
        const piece = next.value;
        for (let at = 0; at < piece.length; ) at += writeSync(writing.file, piece, at, piece.length - at, length + at);
        length += piece.length;
        this.#lengths.set(script.id, length);
        if (length - start < LARGE_BYTES) continue;
        writing.pause = nextTurn().then(() => {
          writing.pause = undefined;
          return this.#writing.get(script) === writing ? this.#write(script, writing, pieces) : undefined;
        });
        return writing.pause;
      }
      if (script.isRunning || writing.changed.size > 0) return undefined;
      writeSync(writing.file, headerFor(length), 0);
      this.#stopWriting(script);
      this.#files.place(this.#nameOf(script.id), length);
    } catch (error) {
      this.problem = messageOf(error);
      // Part of the records would let a later process repeat what the rest held.
      for (const each of this.#writing.keys()) this.#stopWriting(each);
      for (const id of this.#lengths.keys()) this.#delete(id);
    }
    return undefined;
  }

  /** The script's result does not wait for this. */
  remove(script: Script): void {
    if (!this.#lengths.has(script.id)) return void this.#writing.delete(script);
    setImmediate(() => {
      this.#stopWriting(script);
      this.#delete(script.id);
    });
  }

  /** Drops what a crash or damage left after the sound part. */
  #open(id: string, length: number): number {
    const file = openSync(this.#files.place(this.#nameOf(id)), constants.O_WRONLY | constants.O_CREAT, 0o600);
    if (this.#lengths.has(id)) ftruncateSync(file, length);
    this.#lengths.set(id, length);
    return file;
  }

  #flushAll(): void {
    this.#timer = undefined;
    for (const script of this.#writing.keys()) if (this.#lengths.has(script.id)) void this.flush(script);
  }

  #stopWriting(script: Script): void {
    const file = this.#writing.get(script)?.file;
    this.#writing.delete(script);
    if (file !== undefined) closeSync(file);
  }

  #delete(id: string): void {
    this.#lengths.delete(id);
    this.#files.discard(this.#nameOf(id));
  }

  #nameOf(id: string): string {
    return `${this.#prefix}${id}${EXTENSION}`;
  }

  #ids(): string[] {
    return this.#files.names(this.#prefix, EXTENSION).map((name) => name.slice(this.#prefix.length));
  }
}
