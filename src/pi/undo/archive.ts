// What undo keeps on disk: copies named by their hash, and for each script a log with a line for each step.
// The session holds only a log's name, so no copy travels with it.
import { appendFileSync, existsSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { isObject, tryParseJson } from "../../base/json.ts";
import { DAY_MS, OwnFiles } from "../../base/own-files.ts";
import { SMALL_BYTES, type Version, versionOf } from "./disk.ts";

const VERSION = 1;
const KEPT_DAYS = 30;

/** What one script has done to one file so far. A later line for the same path replaces an earlier one. */
export interface Change {
  /** Absolute, and through no symlink. */
  path: string;
  before: Version;
  /** What the script may have left: one version, or two while a call is under way. */
  after: Version[];
  /** Folders that were made for it. */
  folders: string[];
  /** Why it cannot be undone. */
  problem?: string;
}

/** Calls that were blocked, failed or wrote what was there leave lines too. */
export const isReal = ({ before, after, problem }: Change): boolean =>
  !!problem || after.length > 1 || after[0] !== before;

export class Archive {
  readonly #files: OwnFiles;

  constructor(undoBytes: number) {
    const bounds = { bytes: undoBytes, ageMs: KEPT_DAYS * DAY_MS };
    this.#files = new OwnFiles({ name: "undo", version: VERSION, bounds });
  }

  /** A copy that was cut short does not match its name, so it needs no atomic write. One that is there only gets younger. */
  async saveCopy(version: string, bytes: Buffer): Promise<void> {
    const path = this.#files.place(version, bytes.length);
    const isSmall = bytes.length <= SMALL_BYTES;
    const there = existsSync(path) && (isSmall ? readFileSync(path) : await readFile(path));
    if (there && bytes.equals(there)) utimesSync(path, new Date(), new Date());
    else await (isSmall ? writeFileSync : writeFile)(path, bytes, { mode: 0o600 });
  }

  /** `undefined` for a copy that is gone or damaged. */
  async copyOf(version: string): Promise<{ path: string; bytes: Buffer } | undefined> {
    const path = join(this.#files.folder, version);
    const bytes = await readFile(path).catch(() => undefined);
    return bytes && (await versionOf(bytes)) === version ? { path, bytes } : undefined;
  }

  append(log: string, change: Change): void {
    // The newline comes first, so that a line that was cut short does not take the next with it.
    const line = `\n${JSON.stringify({ version: VERSION, change })}`;
    appendFileSync(this.#files.place(`${log}.jsonl`, line.length), line, { mode: 0o600 });
  }

  /** The files of a log, the last that was changed first. Empty when the log is gone. */
  changesIn(log: string): Change[] {
    const changes = new Map<string, Change>();
    for (const line of (this.#files.readBytes(`${log}.jsonl`)?.toString() ?? "").split("\n").reverse()) {
      const record = tryParseJson(line);
      const change = isObject(record) && record.version === VERSION ? (record.change as Change) : undefined;
      if (change && !changes.has(change.path)) changes.set(change.path, change);
    }
    return [...changes.values()];
  }
}
