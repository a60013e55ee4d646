// A session's kept values on disk: a file for each, and one that lists them. They are written in the background,
// and a value that the disk will not take lasts as long as this process does.
import { randomUUID } from "node:crypto";
import { linkSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { branchOf, type SessionView } from "../../../api/extension.ts";
import { DAY_MS, nameFor, OwnFiles } from "../../../base/own-files.ts";

const KIND = { name: "kept", version: 1, bounds: { bytes: 2 ** 30, ageMs: 30 * DAY_MS } };

export interface Version {
  key: string;
  turn: string | null;
  bytes: number;
  /** Absent for a deletion. */
  file?: string;
  /** Whether it is cut output, which gives way to what a script keeps. */
  isOutput?: boolean;
}

export class KeptFiles {
  /** Settles once all that was asked for is on the disk. */
  saving: Promise<void> | undefined;
  readonly #files = new OwnFiles<Version[]>(KIND);
  readonly #session: SessionView | undefined;
  readonly #inMemory = new Map<string, string>();
  readonly #unwritten = new Set<string>();
  readonly #dropped: string[] = [];
  #unlisted: Version[] | undefined;

  /** Without a session, nothing is written. */
  constructor(session: SessionView | undefined) {
    this.#session = session;
  }

  /** A session with no list may be a fork. It starts with its own links to what the session before it kept. */
  list(): Version[] {
    const [own, family] = this.#listNames().map((name) => this.#files.read(name));
    if (Array.isArray(own)) return own;
    if (!Array.isArray(family)) return [];
    const versions = family.map((version) => ({ ...version, file: version.file && this.#link(version.file) }));
    this.save(versions);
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
    this.saving ??= this.#writeAll()
      .catch(() => {})
      .finally(() => {
        this.saving = undefined;
      });
  }

  /** A list never names a file that is not whole yet, or one that is gone. */
  async #writeAll(): Promise<void> {
    while (this.#unlisted) {
      for (const file of this.#unwritten) {
        const json = this.#inMemory.get(file) as string;
        this.#unwritten.delete(file);
        await writeFile(this.#files.place(file, json.length), json, { mode: 0o600 });
        this.#inMemory.delete(file);
      }
      const versions = this.#unlisted;
      this.#unlisted = undefined;
      for (const name of this.#listNames()) this.#files.write(name, versions);
      for (const file of this.#dropped.splice(0)) this.#files.discard(file);
    }
  }

  /** The session's own, and one that it shares with its forks, which have the same first entry. */
  #listNames(): string[] {
    if (!this.#session) return [];
    const first = [...branchOf(this.#session)].at(-1);
    return [nameFor(this.#session.getSessionId()), ...(first ? [nameFor(first.id, first.type)] : [])];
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
