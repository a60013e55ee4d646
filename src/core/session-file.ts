// A session in a JSON Lines file: a header that states the format, then one entry on each line.
import { randomUUID } from "node:crypto";
import { appendFileSync, closeSync, fchmodSync, fstatSync, ftruncateSync, openSync, readFileSync } from "node:fs";
import type { SessionEntry } from "../api/extension.ts";
import { isObject, tryParseJson } from "../base/json.ts";
import { SessionLog } from "./session-log.ts";

const VERSION = 1;
const HEADER_START = '{"type":"codemode-session",';
/** A lock that its holder has not touched for this long was left by a crash. */
const STALE_LOCK_MS = 5000;

export interface SessionFile {
  log: SessionLog;
  close(): Promise<void>;
}

interface Contents {
  id?: string;
  entries: SessionEntry[];
  /** The bytes that hold whole lines. A crash may have left part of one after them. */
  wholeBytes: number;
}

const isEntry = (value: unknown): value is SessionEntry =>
  isObject(value) &&
  typeof value.id === "string" &&
  typeof value.type === "string" &&
  (value.parentId === null || typeof value.parentId === "string");

function parseSession(bytes: Buffer, path: string): Contents {
  const lines = new TextDecoder().decode(bytes).split("\n");
  const last = lines.at(-1) ?? "";
  const isTorn =
    !isObject(tryParseJson(last)) && (lines.length > 1 || HEADER_START.startsWith(last.slice(0, HEADER_START.length)));
  if (isTorn) lines.pop();
  const wholeBytes = isTorn ? bytes.lastIndexOf("\n") + 1 : bytes.length;
  const [header, ...rest] = lines
    .map((text, index) => ({ text, number: index + 1 }))
    .filter(({ text }) => text.trim() !== "");
  if (!header) return { entries: [], wholeBytes };

  const about = tryParseJson(header.text);
  if (!isObject(about) || about.type !== "codemode-session")
    throw new Error(`${path} is not a codemode session file. Name a new file.`);
  if (about.version !== VERSION) {
    throw new Error(
      `${path} has format version ${JSON.stringify(about.version)}, and this release reads ${VERSION}. Upgrade codemode-engine.`,
    );
  }
  const seen = new Set<string | null>([null]);
  const entries = rest.map(({ text, number }) => {
    const entry = tryParseJson(text);
    if (!isEntry(entry) || !seen.has(entry.parentId) || seen.has(entry.id)) {
      throw new Error(`${path}:${number} is damaged. Restore that line, or delete it and those after it.`);
    }
    seen.add(entry.id);
    return entry;
  });
  return { id: String(about.id), entries, wholeBytes };
}

/** Opens or creates the file. It stays locked until `close`, so a second run waits and then sees all that this one wrote. */
export async function openSessionFile(path: string, onWait?: () => void): Promise<SessionFile> {
  const { lock } = await import("proper-lockfile");
  const file = openSync(path, "a+", 0o600);
  let release: (() => Promise<void>) | undefined;
  const close = async () => {
    closeSync(file);
    await release?.().catch(() => {});
  };
  try {
    // Every line is one append, so even a lost lock can only fork the session.
    const options = { stale: STALE_LOCK_MS, onCompromised() {} };
    release = await lock(path, options).catch((error) => {
      if (error.code !== "ELOCKED") throw error;
      onWait?.();
      return lock(path, { ...options, retries: { forever: true, minTimeout: 20, maxTimeout: 200 } });
    });
    const bytes = readFileSync(file);
    const { id, entries, wholeBytes } = parseSession(bytes, path);
    fchmodSync(file, 0o600);
    if (wholeBytes < bytes.length) ftruncateSync(file, wholeBytes);
    else if (bytes.length > 0 && bytes.at(-1) !== 0x0a) appendFileSync(file, "\n");

    const save = (line: object) => {
      const { size } = fstatSync(file);
      try {
        appendFileSync(file, `${JSON.stringify(line)}\n`);
      } catch (error) {
        // Half a line, as a full disk leaves, would damage the next.
        ftruncateSync(file, size);
        throw error;
      }
    };
    const log = new SessionLog(id ?? randomUUID(), entries, save);
    if (id === undefined) save({ type: "codemode-session", version: VERSION, id: log.getSessionId() });
    return { log, close };
  } catch (error) {
    await close();
    throw error;
  }
}
