// A session's kept values on disk: a file for each, and one that lists them. They are written in the background,
// and a value that the disk will not take lasts as long as this process does.
import { randomUUID } from "node:crypto";
import { linkSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { branchOf, type SessionView, turnsOf } from "../../../api/extension.ts";
import { DAY_MS, nameFor, OwnFiles } from "../../../base/own-files.ts";
import { head } from "../../../base/text.ts";

const KIND = { name: "kept", version: 1, bounds: { bytes: 2 ** 30, ageMs: 30 * DAY_MS } };
const PART_CHARS = 2 ** 20;

export interface Version {
  key: string;
  turn: string | null;
  bytes: number;
  /** Absent for a deletion. */
  file?: string;
  /** Whether it is cut output, which gives way to what a script keeps. */
  isOutput?: boolean;
}

/** The file that names the lists of a session and its forks, which all have the same first entry. */
function familyOf(session: SessionView): string | undefined {
  const first = session.isLinear ? undefined : [...branchOf(session)].at(-1);
  return first && nameFor("family", first.id);
}

/** Encoding a large text in one step would hold the thread. */
function* partsOf(text: string): Generator<string> {
  for (let at = 0, part = ""; at < text.length; at += part.length) {
    part = head(text.slice(at), PART_CHARS);
    yield part;
  }
}

export class KeptFiles {
  /** Settles once all that was asked for is on the disk. */
  saving: Promise<void> | undefined;
  readonly #files = new OwnFiles(KIND);
  readonly #name: string;
  readonly #session: SessionView | undefined;
  readonly #inMemory = new Map<string, string>();
  readonly #unwritten = new Set<string>();
  readonly #dropped: string[] = [];
  #unlisted: Version[] | undefined;

  /** Without a session, nothing is written. */
  constructor(session: SessionView | undefined) {
    this.#session = session;
    this.#name = nameFor(session?.getSessionId());
  }

  /** A session with no list may be a fork. It starts with its own links to what was kept on its branch. */
  list(): Version[] {
    if (!this.#session) return [];
    const own = this.#listIn<Version>(this.#name);
    const family = own ? undefined : familyOf(this.#session);
    const relatives = family && this.#listIn<string>(family);
    if (!relatives) return own ?? [];
    const all = relatives.flatMap((name) => this.#listIn<Version>(name) ?? []);
    const byTurn = Map.groupBy(all, ({ turn }) => turn);
    const versions = [...turnsOf(this.#session)]
      .reverse()
      .flatMap((turn) => [...new Map(byTurn.get(turn)?.map((version) => [version.key, version])).values()])
      .map((version) => ({ ...version, file: version.file && this.#link(version.file) }));
    if (versions.length > 0) this.save(versions);
    return versions;
  }

  read(file: string): string | undefined {
    return this.#inMemory.get(file) ?? this.#files.readBytes(file)?.toString();
  }

  /** Gives the name of the value's file. */
  add(json: string): string {
    const file = `${randomUUID()}.value`;
    this.#inMemory.set(file, json);
    this.#unwritten.add(file);
    return file;
  }

  drop(file: string): void {
    this.#inMemory.delete(file);
    if (!this.#unwritten.delete(file)) this.#dropped.push(file);
  }

  save(versions: Version[]): void {
    if (!this.#session) return;
    this.#unlisted = versions;
    this.saving ??= this.#writeAll(this.#session)
      .catch(() => {})
      .finally(() => {
        this.saving = undefined;
      });
  }

  /** A list never names a file that is not whole yet, or one that is gone. */
  async #writeAll(session: SessionView): Promise<void> {
    while (this.#unlisted) {
      for (const file of this.#unwritten) {
        const json = this.#inMemory.get(file) as string;
        this.#unwritten.delete(file);
        await writeFile(this.#files.place(file, json.length), partsOf(json), { mode: 0o600 });
        this.#inMemory.delete(file);
      }
      const versions = this.#unlisted;
      this.#unlisted = undefined;
      this.#files.write(this.#name, versions);
      for (const file of this.#dropped.splice(0)) this.#files.discard(file);
      const family = familyOf(session);
      if (family) this.#files.write(family, [...new Set(this.#listIn<string>(family)).add(this.#name)]);
    }
  }

  #listIn<Item>(name: string): Item[] | undefined {
    const list = this.#files.read(name);
    return Array.isArray(list) ? list : undefined;
  }

  #link(file: string): string {
    const own = `${randomUUID()}.value`;
    try {
      linkSync(join(this.#files.folder, file), this.#files.place(own));
    } catch {
      // The value is then reported as expired.
    }
    return own;
  }
}
