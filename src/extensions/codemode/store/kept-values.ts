// What scripts `keep`: values too large for the session's own file. Each lies in a file of ours, and a list for the
// session says at which turn it was kept, so that a branch sees only its own.
import { type SessionView, turnOf, turnsOf } from "../../../api/extension.ts";
import { type Limits, theLimit } from "../../../base/limits.ts";
import { KeptFiles, type Version } from "./kept-files.ts";

/** Older values stay for the branches that they belong to, up to this many. */
const MAX_HIDDEN_VERSIONS = 64;

export class SessionKept {
  readonly #files: KeptFiles;
  readonly #session: SessionView | undefined;
  /** Oldest first. */
  #versions: Version[];
  /** What the branch sees, for as long as it stands at this turn. */
  #view: { turn: string | null; versions: Map<string, Version> } | undefined;

  constructor(session: SessionView | undefined) {
    this.#session = session;
    this.#files = new KeptFiles(session);
    this.#versions = this.#files.list();
  }

  get saving(): Promise<void> | undefined {
    return this.#files.saving;
  }

  keys(): Iterable<string> {
    return Array.from(this.#visible().values()).flatMap(({ key, file }) => (file ? key : []));
  }

  get(key: string): string | undefined {
    const file = this.#visible().get(key)?.file;
    const json = file && this.#files.read(file);
    if (file && json === undefined)
      throw new Error(`What was kept as ${JSON.stringify(key)} has expired. Get it again.`);
    return json;
  }

  set(key: string, json: string | undefined, limits: Limits, isOutput?: boolean): void {
    const bytes = json === undefined ? 0 : Buffer.byteLength(json) + key.length;
    const visible = this.#visible();
    if (json === undefined && !visible.get(key)?.file) return;
    let room = limits.keptBytes - bytes;
    const isNeeded = (version: Version) =>
      !version.isOutput && version.key !== key && visible.get(version.key) === version;
    for (const version of visible.values()) if (isNeeded(version)) room -= version.bytes;
    if (room < 0) {
      const advice = "Keep less, or delete keys with keep(key, undefined).";
      throw new RangeError(`The kept values would be over ${theLimit(limits, "keptBytes", "bytes")}. ${advice}`);
    }
    const turn = turnOf(this.#session);
    let spare = MAX_HIDDEN_VERSIONS;
    const dropped = new Set<Version>();
    for (const version of this.#versions.filter((each) => !isNeeded(each)).reverse()) {
      const isReplaced = version.key === key && version.turn === turn;
      if (!isReplaced) room -= version.bytes;
      if (isReplaced || room < 0 || spare-- <= 0) dropped.add(version);
    }
    for (const version of dropped) {
      if (version.file) this.#files.drop(version.file);
      if (visible.get(version.key) === version) visible.delete(version.key);
    }
    const added = { key, turn, bytes, file: json && this.#files.add(json), isOutput };
    if (dropped.size > 0) this.#versions = this.#versions.filter((version) => !dropped.has(version));
    this.#versions.push(added);
    visible.set(key, added);
    this.#files.save(this.#versions);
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

  #visible(): Map<string, Version> {
    const turn = turnOf(this.#session);
    if (this.#view?.turn === turn) return this.#view.versions;
    const turns = this.#session && this.#versions.length > 0 ? turnsOf(this.#session) : undefined;
    const seen = this.#versions.filter((version) => turns?.has(version.turn) ?? true);
    this.#view = { turn, versions: new Map(seen.map((version) => [version.key, version])) };
    return this.#view.versions;
  }
}
