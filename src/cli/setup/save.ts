// Saves a change to several files: all of it or none, with a backup of each. Owns the backups.
import { hash } from "node:crypto";
import { accessSync, constants, existsSync, mkdirSync, rmSync } from "node:fs";
import { basename, dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { DAY_MS, nameFor, OwnFiles } from "../../base/own-files.ts";
import { messageOf } from "../../base/text.ts";
import { ConfigDocument } from "../../core/config/document.ts";
import { type Draft, saysTheSame } from "./draft.ts";

/** A file's new content. With none, the file goes. */
export interface Write {
  draft: Draft;
  bytes: Buffer | undefined;
}

/** What a file was before it was first written here. It holds for as long as nobody else changes the file. */
interface Origin {
  backup: string | null;
  written: string;
}

const backups = new OwnFiles<Origin>({
  name: "backups",
  version: 1,
  bounds: { bytes: 256 * 2 ** 20, ageMs: 365 * DAY_MS },
});

function originOf({ file, before }: Draft): Origin | undefined {
  const origin = backups.read(nameFor(file));
  return before && origin?.written === hash("sha256", before) ? origin : undefined;
}

/** The file's first bytes, if nobody has changed it since and they say what the draft says. Else the draft's. */
export function restored(draft: Draft): Write {
  const backup = originOf(draft)?.backup;
  const bytes = backup ? backups.readBytes(backup) : undefined;
  const isKnown = backup === null || bytes !== undefined;
  const isSame =
    isKnown && saysTheSame(new ConfigDocument(draft.file, new TextDecoder().decode(bytes)).root, draft.root);
  return { draft, bytes: isSame ? bytes : draft.bytes() };
}

/** An existing file keeps its mode and its owner, and a link its target. A new one is private. */
function write(file: string, bytes: Buffer | undefined): void {
  if (existsSync(file)) accessSync(file, constants.W_OK);
  else mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  if (bytes) writeFileAtomic.sync(file, bytes, existsSync(file) ? {} : { mode: 0o600 });
  else rmSync(file, { force: true });
}

/** Gives the backups' paths. A server is written to its new place before it leaves the old, so order matters. */
export function save(writes: Write[]): string[] {
  const stamp = new Date().toISOString().replace(/\W/g, "");
  const paths: string[] = [];
  const done: Draft[] = [];
  try {
    for (const { draft, bytes } of writes) {
      const { file, before } = draft;
      const name = `${stamp}-${nameFor(file).slice(0, 4)}-${basename(file)}`;
      if (before) paths.push(backups.writeBytes(name, before));
      const { backup } = originOf(draft) ?? { backup: before ? name : null };
      write(file, bytes);
      done.push(draft);
      backups.write(nameFor(file), { backup, written: hash("sha256", bytes ?? "") });
    }
    return paths;
  } catch (error) {
    for (const { file, before } of done.reverse()) write(file, before);
    throw new Error(`Nothing was changed, as a file could not be written: ${messageOf(error)}`);
  }
}
