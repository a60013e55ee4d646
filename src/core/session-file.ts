// A session in a JSON Lines file: a header that states the format, then one entry on each line. One run owns it at a time.
import { randomUUID } from "node:crypto";
import { appendFileSync, closeSync, fchmodSync, fstatSync, ftruncateSync, openSync } from "node:fs";
import type { SessionEntry } from "../api/extension.ts";
import { headerOf, readSession } from "./session-lines.ts";
import { SessionLog } from "./session-log.ts";

/** A lock that its holder has not touched for this long was left by a crash, or its holder is suspended. */
const STALE_LOCK_MS = 5000;

export interface SessionFile {
  log: SessionLog;
  /** Aborts on finding that another run has taken the file. Whatever uses the session should then stop. */
  lost: AbortSignal;
  close(): Promise<void>;
}

/** Opens or creates the file. It stays locked until `close`, so a second run waits and then sees all that this one wrote. */
export async function openSessionFile(path: string, onWait?: () => void): Promise<SessionFile> {
  const { lock } = await import("proper-lockfile");
  const file = openSync(path, "a+", 0o600);
  const losing = new AbortController();
  const lose = () => losing.abort(new Error(`Another run took over ${path} while this one was suspended`));
  let release: (() => Promise<void>) | undefined;
  const close = async () => {
    closeSync(file);
    await release?.().catch(() => {});
  };
  try {
    const options = { stale: STALE_LOCK_MS, onCompromised: lose };
    release = await lock(path, options).catch((error) => {
      if (error.code !== "ELOCKED") throw error;
      onWait?.();
      return lock(path, { ...options, retries: { forever: true, minTimeout: 20, maxTimeout: 200 } });
    });
    const { id, entries, wholeBytes, lacksNewline } = await readSession(file, path);
    losing.signal.throwIfAborted();
    fchmodSync(file, 0o600);
    if (wholeBytes < fstatSync(file).size) ftruncateSync(file, wholeBytes);
    let size = wholeBytes;

    const append = (text: string) => {
      try {
        appendFileSync(file, text);
        size += Buffer.byteLength(text);
      } catch (error) {
        // Half a line, as a full disk leaves, would damage the next.
        ftruncateSync(file, size);
        throw error;
      }
    };
    const save = (entry: SessionEntry) => {
      // The lock tells of a takeover only at its next check. A line after another run's would hide that run's branch.
      if (fstatSync(file).size !== size) lose();
      if (!losing.signal.aborted) append(`${JSON.stringify(entry)}\n`);
      // A call's own entry holds nothing that is needed, and failing it would lose the call's result.
      else if (entry.type !== "tool_call") throw losing.signal.reason;
    };
    const log = new SessionLog(id ?? randomUUID(), entries, save);
    if (lacksNewline) append("\n");
    if (id === undefined) append(`${JSON.stringify(headerOf(log.getSessionId()))}\n`);
    return { log, lost: losing.signal, close };
  } catch (error) {
    await close();
    throw error;
  }
}
