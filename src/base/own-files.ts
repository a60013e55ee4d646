// Files of our own, in the user's state folder: private, versioned, written atomically, and bounded in size and age.
// Many processes may share them. A write replaces a whole file in one step, so a reader sees the old one or the new.
import { hash, randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, unlinkSync, writeFileSync } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { join } from "node:path";
import { isObject, tryParseJson } from "./json.ts";

export const DAY_MS = 86_400_000;
const PRUNE_EVERY_MS = 3_600_000;

export interface Kind {
  /** Its folder. */
  name: string;
  version: number;
  /** The oldest files go first. A kind without bounds is kept until it is removed. */
  bounds?: { bytes: number; ageMs: number };
}

function stateFolder({ XDG_STATE_HOME, LOCALAPPDATA } = process.env): string {
  const usual = process.platform === "darwin" ? "Library/Application Support" : ".local/state";
  return join(XDG_STATE_HOME || (process.platform === "win32" && LOCALAPPDATA) || join(homedir(), usual), "codemode");
}

/** A file name for whatever identifies a thing, which it does not give away. */
export const nameFor = (...parts: unknown[]): string => hash("sha256", JSON.stringify(parts)).slice(0, 32);

/** By folder: when this process last pruned it, and what it has written there since. */
const upkeep = new Map<string, { prunedAt: number; bytes: number }>();

export class OwnFiles<Data = unknown> {
  readonly folder: string;
  readonly #kind: Kind;

  constructor(kind: Kind) {
    this.#kind = kind;
    this.folder = join(stateFolder(), kind.name);
  }

  /** Those that start with `prefix`, without their extension. */
  names(prefix = "", extension = ".json"): string[] {
    try {
      const files = readdirSync(this.folder).filter((file) => file.startsWith(prefix) && file.endsWith(extension));
      return files.map((file) => file.slice(0, -extension.length));
    } catch {
      return [];
    }
  }

  /** `undefined` for a file that is missing, damaged or of another version. */
  read(name: string): Data | undefined {
    const file = tryParseJson(this.readBytes(`${name}.json`)?.toString() ?? "");
    return isObject(file) && file.version === this.#kind.version ? (file.data as Data) : undefined;
  }

  /** Throws when it cannot. A cache catches that, and costs only speed. */
  write(name: string, data: Data): void {
    this.writeBytes(`${name}.json`, JSON.stringify({ version: this.#kind.version, data }));
  }

  remove(name: string): void {
    rmSync(join(this.folder, `${name}.json`), { force: true });
  }

  /** Removes a file if it can. One in a folder that has become read-only stays. */
  discard(file: string): void {
    try {
      unlinkSync(join(this.folder, file));
    } catch {}
  }

  readBytes(file: string): Buffer | undefined {
    try {
      return readFileSync(join(this.folder, file));
    } catch {
      return undefined;
    }
  }

  /** Gives the file's path. */
  writeBytes(file: string, bytes: string | Uint8Array): string {
    const path = this.place(file, bytes.length);
    const draft = `${path}.${randomUUID()}.tmp`;
    try {
      writeFileSync(draft, bytes, { mode: 0o600 });
      renameSync(draft, path);
    } catch (error) {
      rmSync(draft, { force: true });
      throw error;
    }
    return path;
  }

  /** Makes the folder, and gives the path for a file that the caller writes itself, such as a log. */
  place(file: string, bytes = 0): string {
    mkdirSync(this.folder, { recursive: true, mode: 0o700 });
    const { bounds } = this.#kind;
    const since = upkeep.get(this.folder) ?? { prunedAt: -Infinity, bytes: 0 };
    upkeep.set(this.folder, since);
    since.bytes += bytes;
    if (bounds && (Date.now() - since.prunedAt > PRUNE_EVERY_MS || since.bytes > bounds.bytes / 8)) {
      upkeep.set(this.folder, { prunedAt: Date.now(), bytes: 0 });
      this.#prune(bounds).catch(() => {});
    }
    return join(this.folder, file);
  }

  async #prune({ bytes, ageMs }: NonNullable<Kind["bounds"]>): Promise<void> {
    const files: { path: string; size: number; mtimeMs: number }[] = [];
    for (const name of await readdir(this.folder)) {
      const path = join(this.folder, name);
      // Another process may have removed it meanwhile.
      const about = await stat(path).catch(() => undefined);
      if (about) files.push({ path, size: Math.max(about.size, about.blksize), mtimeMs: about.mtimeMs });
    }
    let total = 0;
    for (const { path, size, mtimeMs } of files.sort((a, b) => b.mtimeMs - a.mtimeMs)) {
      total += size;
      if (total > bytes || Date.now() - mtimeMs > ageMs) await rm(path, { force: true, recursive: true });
    }
  }
}
