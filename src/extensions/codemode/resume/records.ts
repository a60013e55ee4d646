// A session's records: of the scripts that are running, and of those that failed and were not resumed to their end.
import { branchOf, type SessionView } from "../../../api/extension.ts";
import type { Reply } from "../../../vm/reply.ts";
import type { Outcome } from "../calls/record.ts";

/** What an entry costs beside its key and its reply. */
const ENTRY_BYTES = 200;
const ALL = Number.MAX_SAFE_INTEGER;

/** What resume keeps of a call. */
export interface Entry {
  name: string;
  key: string;
  /** For a script that reads the clock or draws random values: the key without the time. */
  timelessKey?: string;
  hasEffects: boolean;
  outcome: Outcome;
  reply?: Reply;
  wasReused?: boolean;
  /** Its place among all that the session has recorded. */
  order: number;
}

export interface Script {
  /** Where the session stood when it began. */
  turn: string | null;
  entries: Set<Entry>;
  bytes: number;
  isRunning: boolean;
  /** False once it passed the limit. */
  isComplete: boolean;
  /** Entries, and reads, up to these places are from before another's effect. */
  staleUpTo: number;
  staleReadsUpTo: number;
}

export const sizeOf = ({ key, reply }: Pick<Entry, "key" | "reply">): number =>
  ENTRY_BYTES + key.length + (reply?.value.size ?? 0);

export const mayHaveActed = ({ hasEffects, outcome }: Entry): boolean =>
  hasEffects && (outcome === "done" || outcome === "unknown");

export const isStale = ({ order, hasEffects }: Entry, script: Script): boolean =>
  order <= script.staleUpTo || (!hasEffects && order <= script.staleReadsUpTo);

export class Records {
  /** Oldest first. */
  readonly #scripts = new Set<Script>();
  #order = 0;

  nextOrder(): number {
    return ++this.#order;
  }

  /** The failed scripts of the branch, newest first. One that recorded nothing counts only when it is alone. */
  failedOn(session: SessionView): Script[] {
    const failed = [...this.#scripts].filter(({ isRunning }) => !isRunning).reverse();
    const turns = new Set(failed.length > 0 ? branchOf(session).map(({ id }): string | null => id) : []).add(null);
    const here = failed.filter(({ turn }) => turns.has(turn));
    const withEntries = here.filter(({ entries }) => entries.size > 0);
    return withEntries.length > 0 ? withEntries : here;
  }

  begin(turn: string | null): Script {
    const script = {
      turn,
      entries: new Set<Entry>(),
      bytes: 0,
      isRunning: true,
      isComplete: true,
      staleUpTo: 0,
      staleReadsUpTo: 0,
    };
    this.#scripts.add(script);
    return script;
  }

  /** Adds the entry, or changes it. */
  put(script: Script, entry: Entry, change: Partial<Entry>, maxBytes: number): void {
    this.remove(script, entry);
    if (!script.isComplete && !entry.hasEffects) return;
    script.entries.add(Object.assign(entry, change, script.isComplete ? {} : { reply: undefined }));
    script.bytes += sizeOf(entry);
    if (script.isComplete && script.bytes > maxBytes) this.giveUp(script);
  }

  remove(script: Script, entry: Entry): void {
    if (script.entries.delete(entry)) script.bytes -= sizeOf(entry);
  }

  giveUp(script: Script): void {
    script.isComplete = false;
    this.#outdate(script);
  }

  /** An effect makes the records of every script stale but its own. A retry of one of theirs does so only to their reads. */
  noteEffect(cause?: Script, retried: readonly Script[] = []): void {
    for (const script of this.#scripts) {
      if (script === cause || script.staleUpTo === ALL) continue;
      if (retried.includes(script)) script.staleReadsUpTo = this.#order;
      else if (script.isRunning) script.staleUpTo = this.#order;
      else this.#outdate(script);
    }
  }

  forget(scripts: Script[]): void {
    for (const script of scripts) this.#scripts.delete(script);
  }

  /** Keeps the records of a script that failed. The oldest ones make room. */
  keep(script: Script, maxBytes: number): void {
    let bytes = 0;
    for (const older of [...this.#scripts].filter(({ isRunning }) => !isRunning).reverse()) {
      bytes += older.bytes;
      if (bytes > maxBytes || older.entries.size === 0) this.forget([older]);
    }
    script.isRunning = false;
  }

  /** Its keys still stop a repeat, and its replies can never be used. */
  #outdate(script: Script): void {
    script.staleUpTo = ALL;
    for (const entry of script.entries) {
      script.bytes -= entry.reply?.value.size ?? 0;
      entry.reply = undefined;
    }
  }
}
