// One script's side of the records. It writes its own calls, and if it resumes, takes those of the failed scripts.
import { setTimeout as sleep } from "node:timers/promises";
import type { JsonObject } from "../../../base/json.ts";
import { type Limits, theLimit } from "../../../base/limits.ts";
import { inSlices } from "../../../base/slices.ts";
import { listSome } from "../../../base/text.ts";
import { FatalCallError } from "../../../sandbox/run.ts";
import type { ScriptSource } from "../../../script/source.ts";
import type { Reply } from "../../../vm/reply.ts";
import { keyOf, withoutTimeSince } from "../calls/identity.ts";
import type { CallRecord, Ending } from "../calls/record.ts";
import { type Entry, type Script, sizeOf } from "./entry.ts";
import { Inheritance } from "./inheritance.ts";
import { isWorthResuming, type Records } from "./records.ts";
import { FILE_CLOCK_MS } from "./stale-files.ts";
import { GO_ON_ADVICE } from "./texts.ts";
import { readsClockOrChance } from "./volatility.ts";

/** More reads than this are recorded in slices. */
const MANY_READS = 1000;
const NAMED_UNKNOWN_CALLS = 40;
const REASONS = {
  stale: "a failed script made this call, but other effects have finished since, so its result may be stale.",
  alike:
    "a failed script made a call like it, with arguments that depend on the time, on chance or on data that has changed.",
};

/** A server has a folder of its own. */
const usedFolder = ({ entries }: Script): boolean => entries.values().some(({ name }) => !name.startsWith("mcp__"));

export class Journal {
  /** Only for a script that resumes. */
  readonly inheritance: Inheritance | undefined;
  readonly #records: Records;
  readonly #script: Script;
  readonly #maxBytes: number;
  readonly #source: ScriptSource;
  #isVolatile: boolean | undefined;
  readonly #open = new Map<CallRecord, { entry: Entry; isRetry: boolean }>();
  readonly #unknown = new Set<string>();
  /** Reads since the last effect. They are recorded if another follows, and cost nothing otherwise. */
  readonly #reads: Entry[] = [];
  #readBytes = 0;
  #lastEffectAt = 0;
  #saving: Promise<void> | undefined;
  /** What the first retry waits for, and the first new effect. */
  readonly #holds = new Map<boolean, Promise<void>>();

  /** The journal of a script that is starting, or the reason why it cannot resume. */
  static async open(
    records: Records,
    source: ScriptSource,
    { resumes, folder }: { resumes: boolean; folder: string },
    limits: Limits,
  ): Promise<Journal | string> {
    if (!resumes) return new Journal(records, records.begin(folder), source, limits);
    const failed = await records.failedHere();
    if (failed.length === 0)
      return `Cannot resume: there are no records of a failed script here, so nothing ran. ${GO_ON_ADVICE}`;
    if (failed.some(({ isComplete, staleUpTo }, index) => !isComplete && (index === 0 || !staleUpTo)))
      return `Cannot resume: the failed script's records are damaged or passed ${theLimit(limits, "resumeBytes", "bytes")}, so nothing ran. ${GO_ON_ADVICE}`;
    const elsewhere = failed.find(
      (script) => script.folder !== folder && isWorthResuming(script) && usedFolder(script),
    );
    if (elsewhere)
      return `Cannot resume: the failed script worked on the files of ${elsewhere.folder}, so nothing ran. Resume there.`;
    if (failed.some(({ isClaimed }) => isClaimed))
      return "Cannot resume: another script is already resuming from the failed one, so nothing ran.";
    return new Journal(records, records.begin(folder), source, limits, await Inheritance.of(failed));
  }

  private constructor(
    records: Records,
    script: Script,
    source: ScriptSource,
    limits: Limits,
    inheritance?: Inheritance,
  ) {
    this.inheritance = inheritance;
    this.#records = records;
    this.#script = script;
    this.#maxBytes = limits.resumeBytes;
    this.#source = source;
  }

  /** What the model must know although the script may have caught it. */
  get notes(): string[] {
    const unknown = listSome([...this.#unknown], NAMED_UNKNOWN_CALLS);
    return unknown ? [`Outcome unknown, so not sent again: ${unknown}`] : [];
  }

  /** The call's entry, if it is done already. Throws for a call that may be neither reused nor sent. */
  consult(call: CallRecord, args: JsonObject): Entry | undefined {
    const { name, hasEffects } = call;
    const id = `${this.#script.id}/${this.#records.nextOrder()}`;
    const entry: Entry = { id, name, key: keyOf(name, args), hasEffects, outcome: "unsent", span: [0, 0], order: 0 };
    this.#isVolatile ??= readsClockOrChance(this.#source);
    if (this.#isVolatile) entry.timelessKey = keyOf(name, withoutTimeSince(this.#script.begunAt, args));
    const found = this.inheritance?.take(entry);
    if (typeof found === "string") throw this.#refusal(`${name} ${call.subject}`, found);
    if (found?.entry.outcome !== "done") {
      if (found) this.#records.remove(found.script, found.entry);
      entry.id = found?.entry.id ?? id;
      return void this.#open.set(call, { entry, isRetry: !!found });
    }
    this.#records.remove(found.script, found.entry);
    const reused = { ...found.entry };
    this.#put(found.entry, { wasReused: true, order: this.#records.nextOrder() });
    return reused;
  }

  /** What a call must wait for before it is sent, if anything. */
  readyFor(call: CallRecord): Promise<void> | undefined {
    if (!call.hasEffects) return undefined;
    if (!this.inheritance) return this.#reads.length > MANY_READS ? this.#recordManyReads() : undefined;
    const isRetry = !!this.#open.get(call)?.isRetry;
    const hold = this.#holds.get(isRetry) ?? this.inheritance.caughtUp();
    this.#holds.set(isRetry, hold);
    return hold.then(() => this.#recordManyReads());
  }

  /** Until it is answered, a call with effects stands as unknown. It may be sent once that is on the disk too. */
  noteSending(call: CallRecord): Promise<void> | undefined {
    const entry = this.#open.get(call)?.entry;
    if (!entry) return undefined;
    entry.span.fill(Date.now());
    if (!call.hasEffects) return undefined;
    this.#recordEffect(entry, { outcome: "unknown", subject: call.subject });
    // Calls that start together share one write.
    this.#saving ??= Promise.resolve().then(this.#save);
    return this.#saving;
  }

  /** It will be sent again, and has done nothing meanwhile. */
  noteTurnedAway(call: CallRecord): void {
    const entry = this.#open.get(call)?.entry;
    if (entry?.hasEffects) this.#put(entry, { outcome: "unsent" });
  }

  noteEnding(call: CallRecord, { outcome, error }: Ending, reply: Reply | undefined): void {
    const { entry, isRetry } = this.#open.get(call) ?? {};
    if (!entry) return;
    this.#open.delete(call);
    if (outcome !== "unsent") entry.span[1] = Date.now();
    if (call.hasEffects) {
      this.#recordEffect(entry, { outcome, reply: outcome === "done" ? reply : undefined });
      if (outcome === "unsent") return;
      this.#lastEffectAt = entry.span[1];
      this.#records.noteEffect(this.#script, isRetry ? this.inheritance?.scripts : []);
    } else if (outcome === "done" && error === undefined) {
      Object.assign(entry, { outcome, reply, order: this.#records.nextOrder() });
      this.#readBytes += sizeOf(entry);
      if (this.#readBytes <= this.#maxBytes) this.#reads.push(entry);
      else this.#reads.length = 0;
    }
  }

  /** Returns whether a next script could usefully resume from this one. */
  async close(hasFailed: boolean): Promise<boolean> {
    const script = this.#script;
    const inherited = this.inheritance?.release() ?? [];
    this.#reads.length = 0;
    if (!hasFailed) {
      await this.#records.noteSuccess(script, inherited);
      return false;
    }
    await this.#records.noteFailure(script, this.#maxBytes);
    // Whatever changes a file from now on must not look like one of this script's effects.
    const leftMs = this.#lastEffectAt + FILE_CLOCK_MS - Date.now();
    if (leftMs > 0) await sleep(leftMs);
    return script.isComplete && [script, ...inherited].some(isWorthResuming);
  }

  readonly #save = (): Promise<void> | undefined => {
    this.#saving = undefined;
    return this.#records.save(this.#script);
  };

  #refusal(subject: string, reason: "unknown" | keyof typeof REASONS): Error {
    if (reason !== "unknown")
      return new FatalCallError(`Cannot resume at ${subject}: ${REASONS[reason]} It was not sent. ${GO_ON_ADVICE}`);
    this.#unknown.add(subject);
    return new Error(
      `${subject} may have run in the failed script, so it was not sent again: its outcome is unknown. Check, and if need be send it without the resume option.`,
    );
  }

  #recordManyReads(): Promise<void> {
    const reads = this.#reads;
    const taken = (function* () {
      while (reads.length > MANY_READS) yield reads.pop() as Entry;
    })();
    return inSlices(taken, (read) => this.#put(read, {}));
  }

  #recordEffect(entry: Entry, change: Partial<Entry>): void {
    if (this.#readBytes > this.#maxBytes) this.#records.giveUp(this.#script);
    if (this.#reads.length > 0) for (const read of this.#reads.splice(0)) this.#put(read, {});
    this.#readBytes = 0;
    entry.order = this.#records.nextOrder();
    this.#put(entry, change);
  }

  #put(entry: Entry, change: Partial<Entry>): void {
    this.#records.put(this.#script, entry, change, this.#maxBytes);
  }
}
