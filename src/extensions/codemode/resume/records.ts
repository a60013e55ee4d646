// A session's records: of the scripts that are running, and of those that failed and were not resumed to their end.
import { randomUUID } from "node:crypto";
import { type SessionView, turnsOf } from "../../../api/extension.ts";
import { type Entry, isStale, mayHaveActed, type Script, type ScriptState, sizeOf } from "./entry.ts";
import { RecordFiles } from "./record-files.ts";

const ALL = Number.MAX_SAFE_INTEGER;

export class Records {
  readonly #session: SessionView | undefined;
  readonly #files: RecordFiles | undefined;
  readonly #running = new Set<Script>();
  #loaded: Set<Script> | undefined;
  #order = 0;

  /** Without a session nothing can be resumed, and nothing is written. */
  constructor(session: SessionView | undefined) {
    this.#session = session;
    this.#files = session && new RecordFiles(session.getSessionId());
  }

  /** Oldest first. They are read from the disk at the first need. */
  get #failed(): Set<Script> {
    this.#loaded ??= new Set(this.#files?.load());
    return this.#loaded;
  }

  /** Why the records will not outlive the process. */
  get problem(): string | undefined {
    return this.#files?.problem;
  }

  nextOrder(): number {
    return ++this.#order;
  }

  /** The failed scripts of the branch, newest first. One that recorded nothing counts only when it is alone. */
  failedHere(): Script[] {
    if (!this.#session || this.#failed.size === 0) return [];
    const turns = turnsOf(this.#session);
    const here = [...this.#failed].reverse().filter(({ turn }) => turns.has(turn));
    const telling = here.filter(({ entries, isComplete }) => entries.size > 0 || !isComplete);
    return telling.length > 0 ? telling : here;
  }

  begin(): Script {
    const script: Script = {
      id: randomUUID().slice(-12),
      turn: this.#session?.getLeafId() ?? null,
      begunAt: performance.timeOrigin + performance.now(),
      entries: new Set(),
      bytes: 0,
      isRunning: true,
      isComplete: true,
      staleUpTo: 0,
      staleReadsUpTo: 0,
    };
    this.#running.add(script);
    return script;
  }

  /** Adds the entry, or changes it. */
  put(script: Script, entry: Entry, change: Partial<Entry>, maxBytes = Infinity): void {
    this.remove(script, entry);
    if (!script.isComplete && !entry.hasEffects) return;
    script.entries.add(Object.assign(entry, change, script.isComplete ? {} : { reply: undefined }));
    script.bytes += sizeOf(entry);
    this.#files?.note(script, entry);
    if (script.isComplete && script.bytes > maxBytes) this.giveUp(script);
  }

  /** The file keeps it until the script that takes it over has written its own. */
  remove(script: Script, entry: Entry): void {
    if (script.entries.delete(entry)) script.bytes -= sizeOf(entry);
  }

  /** Writes what the script has recorded to the disk now. */
  save(script: Script): void {
    // Read first, or this script's own file would be taken for that of a failed one.
    if (this.#failed) this.#files?.flush(script);
  }

  giveUp(script: Script): void {
    this.#change(script, { isComplete: false, staleUpTo: ALL });
  }

  /** An effect makes every script's records stale but its own. A retry of one of theirs does so only to their reads. */
  noteEffect(cause?: Script, retried: readonly Script[] = []): void {
    for (const script of this.#running) {
      if (script !== cause && script.staleUpTo < this.#order) this.#change(script, { staleUpTo: this.#order });
    }
    for (const script of this.#failed) {
      const mark = retried.includes(script) ? "staleReadsUpTo" : "staleUpTo";
      if (script[mark] !== ALL) this.#change(script, { [mark]: ALL });
    }
  }

  /** Keeps the records of a script that failed. The oldest ones make room. */
  noteFailure(script: Script, maxBytes: number): void {
    script.isRunning = false;
    // First, as it may hold entries that it took from those that go.
    if (script.entries.size > 0) this.save(script);
    else this.#files?.remove(script);
    let bytes = 0;
    for (const older of [...this.#failed].reverse()) {
      bytes += older.bytes;
      if (bytes > maxBytes || (older.entries.size === 0 && older.isComplete)) this.#forget(older);
    }
    this.#running.delete(script);
    this.#failed.add(script);
  }

  noteSuccess(script: Script, resumed: Script[]): void {
    for (const each of [...resumed, script]) this.#forget(each);
    if (script.entries.size === 0 || this.#failed.size === 0) return;
    const made = new Set(Array.from(script.entries, ({ key, timelessKey }) => timelessKey ?? key));
    for (const failed of this.#failed) {
      for (const entry of [...failed.entries]) {
        if (!entry.wasRepeated && made.has(entry.timelessKey ?? entry.key))
          this.put(failed, entry, { wasRepeated: true });
      }
      this.save(failed);
    }
  }

  #forget(script: Script): void {
    this.#running.delete(script);
    this.#loaded?.delete(script);
    this.#files?.remove(script);
  }

  #change(script: Script, change: Partial<ScriptState>): void {
    Object.assign(script, change);
    // Its keys still stop a repeat, and its replies can never be used.
    for (const entry of change.staleUpTo === ALL ? script.entries : []) {
      script.bytes -= entry.reply?.value.size ?? 0;
      entry.reply = undefined;
    }
    if (script.entries.size === 0 && !script.isRunning) return;
    this.#files?.note(script, script);
    if (!script.isRunning) this.save(script);
  }
}

/** Whether resuming would spare the script's effects a repeat. */
export function isWorthResuming(script: Script): boolean {
  const effects = [...script.entries].filter(mayHaveActed);
  return effects.length > 0 && !effects.some((entry) => isStale(entry, script));
}

export const hasResumableRun = (session: SessionView): boolean =>
  new Records(session).failedHere().some(isWorthResuming);
