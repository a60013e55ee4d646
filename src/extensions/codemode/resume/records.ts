// A session's records: of the scripts that are running, and of those that failed and were not resumed to their end.
import { randomUUID } from "node:crypto";
import { type SessionView, turnOf, turnsOf } from "../../../api/extension.ts";
import { inSlices } from "../../../base/slices.ts";
import {
  type Entry,
  isEmpty,
  isStale,
  mayHaveActed,
  newScript,
  type Script,
  type ScriptState,
  sizeOf,
} from "./entry.ts";
import { RecordFiles } from "./record-files.ts";

const ALL = Number.MAX_SAFE_INTEGER;
/** Earlier failures are kept up to this, however low the limit on one script is. Their keys stop a repeat. */
const EARLIER_BYTES = 64 * 2 ** 20;

export class Records {
  readonly #session: SessionView | undefined;
  readonly #files: RecordFiles | undefined;
  readonly #running = new Set<Script>();
  /** Oldest first. Those of earlier processes are read at the first need. */
  readonly #failed = new Set<Script>();
  #loading: Promise<void> | undefined;
  #hasSeenEffect = false;
  #order = 0;

  /** Without a session nothing can be resumed, and nothing is written. */
  constructor(session: SessionView | undefined) {
    this.#session = session;
    this.#files = session && new RecordFiles(session.getSessionId());
  }

  /** Why the records will not outlive the process. */
  get problem(): string | undefined {
    return this.#files?.problem;
  }

  nextOrder(): number {
    return ++this.#order;
  }

  /** The failed scripts of the branch, newest first. One that recorded nothing counts only when it is alone. */
  async failedHere(): Promise<Script[]> {
    await this.#load();
    if (!this.#session || this.#failed.size === 0) return [];
    const turns = turnsOf(this.#session);
    const here = [...this.#failed].reverse().filter(({ turn }) => turns.has(turn));
    return here.every(isEmpty) ? here : here.filter((script) => !isEmpty(script));
  }

  begin(folder: string): Script {
    const turn = turnOf(this.#session);
    const script = { ...newScript(randomUUID().slice(-12), turn, performance.timeOrigin + performance.now()), folder };
    this.#running.add(script);
    return script;
  }

  /** Adds the entry, or changes it. */
  put(script: Script, entry: Entry, change: Partial<Entry>, maxBytes = Infinity): void {
    if (!script.isComplete && !entry.hasEffects) return void this.remove(script, entry);
    if (script.entries.has(entry)) script.bytes -= sizeOf(entry);
    script.entries.add(Object.assign(entry, change));
    if (!script.isComplete) entry.reply = undefined;
    script.bytes += sizeOf(entry);
    this.#files?.note(script, entry);
    if (script.isComplete && script.bytes > maxBytes) this.giveUp(script);
  }

  /** The file keeps it until the script that takes it over has written its own. */
  remove(script: Script, entry: Entry): void {
    if (script.entries.delete(entry)) script.bytes -= sizeOf(entry);
  }

  /** Writes what the script has recorded to the disk: now, or if it is large, by the time that the promise settles. */
  save(script: Script): Promise<void> | undefined {
    return this.#files?.flush(script);
  }

  /** Saving it marks its file as that of a script that has ended. */
  noteTold(script: Script): void {
    script.wasKilled = false;
    this.#change(script, {});
  }

  giveUp(script: Script): void {
    this.#change(script, { isComplete: false, staleUpTo: ALL });
  }

  /** An effect makes every script's records stale but its own. A retry of one of theirs does so only to their reads. */
  noteEffect(cause?: Script, retried: readonly Script[] = []): void {
    this.#hasSeenEffect = true;
    void this.#load();
    for (const script of this.#running) {
      if (script !== cause && script.staleUpTo < this.#order) this.#change(script, { staleUpTo: this.#order });
    }
    for (const script of this.#failed) {
      const mark = retried.includes(script) ? "staleReadsUpTo" : "staleUpTo";
      if (script[mark] !== ALL) this.#change(script, { [mark]: ALL });
    }
  }

  /** Keeps the records of a script that failed. The oldest ones make room. */
  async noteFailure(script: Script, maxBytes: number): Promise<void> {
    script.isRunning = false;
    // First, as it may hold entries that it took from those that go.
    this.#change(script, {});
    await this.save(script);
    await this.#load();
    let room = Math.max(maxBytes, EARLIER_BYTES);
    for (const older of isEmpty(script) ? [] : [...this.#failed].reverse()) {
      room -= older.bytes;
      if (room < 0) this.#forget(older);
    }
    this.#forgetEmpty();
    this.#running.delete(script);
    this.#failed.add(script);
  }

  async noteSuccess(script: Script, resumed: Script[]): Promise<void> {
    for (const each of [...resumed, script]) this.#forget(each);
    if (script.entries.size === 0) return;
    // An empty one would let a resume do all of this script's work again.
    this.#forgetEmpty();
    await this.#load();
    if (this.#failed.size === 0) return;
    const made = new Set<string>();
    await inSlices(script.entries, ({ key, timelessKey }) => made.add(timelessKey ?? key));
    for (const failed of [...this.#failed]) {
      await inSlices([...failed.entries], (entry) => {
        const isRepeated = !entry.wasRepeated && failed.entries.has(entry) && made.has(entry.timelessKey ?? entry.key);
        if (isRepeated) this.put(failed, entry, { wasRepeated: true });
      });
      await this.save(failed);
    }
    // A resume from the failures that remain must not send these either.
    const [last] = await this.failedHere();
    if (!last) return;
    for (const entry of script.entries) if (entry.outcome === "unknown") this.put(last, entry, {});
    await this.save(last);
  }

  #load(): Promise<void> {
    this.#loading ??= (async () => {
      for (const script of (await this.#files?.load()) ?? []) {
        this.#failed.add(script);
        if (this.#hasSeenEffect && script.staleUpTo !== ALL) this.#change(script, { staleUpTo: ALL });
      }
    })();
    return this.#loading;
  }

  #forgetEmpty(): void {
    for (const script of this.#failed) if (isEmpty(script)) this.#forget(script);
  }

  #forget(script: Script): void {
    this.#running.delete(script);
    this.#failed.delete(script);
    this.#files?.remove(script);
  }

  #change(script: Script, change: Partial<ScriptState>): void {
    Object.assign(script, change);
    // Its keys still stop a repeat, and its replies can never be used.
    for (const entry of change.staleUpTo === ALL ? script.entries : []) {
      script.bytes -= entry.reply?.value.size ?? 0;
      entry.reply = undefined;
    }
    if (isEmpty(script) && !script.isRunning) return void this.#files?.remove(script);
    this.#files?.note(script, script);
    if (!script.isRunning) void this.save(script);
  }
}

/** Whether resuming would spare the script's effects a repeat. */
export function isWorthResuming(script: Script): boolean {
  const effects = [...script.entries].filter(mayHaveActed);
  return effects.length > 0 && !effects.some((entry) => isStale(entry, script));
}

export const hasResumableRun = async (session: SessionView): Promise<boolean> =>
  (await new Records(session).failedHere()).some(isWorthResuming);
