// What scripts `keep`: values too large for the session's own file. Each lies in a file of ours, and a list for the
// session says at which turn it was kept, so that a branch sees only its own.
import { randomUUID } from "node:crypto";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { type SessionView, turnsOf } from "../../../api/extension.ts";
import { type Limits, theLimit } from "../../../base/limits.ts";
import { DAY_MS, nameFor, OwnFiles } from "../../../base/own-files.ts";

const KIND = { name: "kept", version: 1, bounds: { bytes: 2 ** 30, ageMs: 30 * DAY_MS } };
/** Older values stay for the branches that they belong to, up to this many. */
const MAX_HIDDEN_VERSIONS = 64;

interface Version {
  key: string;
  turn: string | null;
  bytes: number;
  /** Absent for a deletion. */
  file?: string;
  /** Whether it is cut output, which gives way to what a script keeps. */
  isOutput?: boolean;
}

export class SessionKept {
  readonly #files = new OwnFiles<Version[]>(KIND);
  readonly #session: SessionView | undefined;
  readonly #name: string;
  /** Oldest first. */
  #versions: Version[];
  /** By file name, the values that the disk would not take. */
  readonly #inMemory = new Map<string, string>();

  /** Without a session, nothing is written. */
  constructor(session: SessionView | undefined) {
    this.#session = session;
    this.#name = nameFor(session?.getSessionId());
    const saved = session && this.#files.read(this.#name);
    this.#versions = Array.isArray(saved) ? saved : [];
  }

  keys(): Iterable<string> {
    return Array.from(this.#visible().values()).flatMap(({ key, file }) => (file ? key : []));
  }

  get(key: string): string | undefined {
    const file = this.#visible().get(key)?.file;
    const json = file && (this.#inMemory.get(file) ?? this.#files.readBytes(file)?.toString());
    if (file && json === undefined)
      throw new Error(`What was kept as ${JSON.stringify(key)} has expired. Get it again.`);
    return json;
  }

  set(key: string, json: string | undefined, limits: Limits, isOutput?: boolean): void {
    const bytes = json === undefined ? 0 : Buffer.byteLength(json) + key.length;
    const visible = this.#visible();
    if (json === undefined && !visible.get(key)?.file) return;
    visible.delete(key);
    const needed = new Set(visible.values().filter((version) => !version.isOutput));
    let room = needed.values().reduce((left, version) => left - version.bytes, limits.keptBytes - bytes);
    if (room < 0) {
      const advice = "Keep less, or delete keys with keep(key, undefined).";
      throw new RangeError(`The kept values would be over ${theLimit(limits, "keptBytes", "bytes")}. ${advice}`);
    }
    const turn = this.#session?.getLeafId() ?? null;
    let spare = MAX_HIDDEN_VERSIONS;
    const stays = (version: Version): boolean => {
      if (needed.has(version)) return true;
      if (version.key === key && version.turn === turn) return false;
      room -= version.bytes;
      return room >= 0 && spare-- > 0;
    };
    const { true: kept = [], false: dropped = [] } = Object.groupBy(
      this.#versions.toReversed(),
      (each) => `${stays(each)}`,
    );
    const file = json === undefined ? undefined : `${this.#name}-${randomUUID()}.value`;
    this.#versions = [...kept.reverse(), { key, turn, bytes, file, isOutput }];
    if (file) this.#inMemory.set(file, json as string);
    this.#save(file, dropped);
  }

  /** Keeps output that was cut, and gives its key if there was room. */
  keepOutput(text: string, limits: Limits): string | undefined {
    const last = this.#versions.findLast(({ isOutput }) => isOutput);
    const key = `output-${Number(last?.key.split("-")[1] ?? 0) + 1}`;
    try {
      this.set(key, JSON.stringify(text), limits, true);
      return key;
    } catch {
      return undefined;
    }
  }

  #save(added: string | undefined, dropped: Version[]): void {
    for (const { file = "" } of dropped) this.#inMemory.delete(file);
    if (!this.#session) return;
    try {
      if (added) this.#files.writeBytes(added, this.#inMemory.get(added) as string);
      this.#inMemory.delete(added ?? "");
      this.#files.write(this.#name, this.#versions);
      for (const { file } of dropped) if (file) rmSync(join(this.#files.folder, file), { force: true });
    } catch {
      // The value then lasts as long as this process does.
    }
  }

  #visible(): Map<string, Version> {
    const turns = this.#session && this.#versions.length > 0 ? turnsOf(this.#session) : undefined;
    return new Map(
      this.#versions.filter(({ turn }) => turns?.has(turn) ?? true).map((version) => [version.key, version]),
    );
  }
}
