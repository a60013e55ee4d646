// One script's side of the records. It writes its own calls, and if it resumes, takes those of the failed scripts.
import type { SessionView } from "../../../api/extension.ts";
import type { JsonObject } from "../../../base/json.ts";
import { type Limits, theLimit } from "../../../base/limits.ts";
import { FatalCallError } from "../../../sandbox/run.ts";
import type { ScriptSource } from "../../../script/source.ts";
import type { Reply } from "../../../vm/reply.ts";
import { keyOf, withoutTimeSince } from "../calls/identity.ts";
import type { CallRecord, Ending } from "../calls/record.ts";
import { Inheritance } from "./inheritance.ts";
import { type Entry, isStale, mayHaveActed, type Records, type Script, sizeOf } from "./records.ts";

export const RESUME_LINE = '// @options: {"resume": true}';
export const GO_ON_ADVICE =
  "Check which effects already stand, and send a script for the rest without the resume option.";

const READS_CLOCK_OR_CHANCE =
  /Date\.now|\bDate\s*\(\s*\)|new Date\b(?!\s*\()|\.random|getRandomValues|performance\.now/;

export class Journal {
  readonly #records: Records;
  readonly #script: Script;
  readonly #maxBytes: number;
  readonly #inheritance: Inheritance | undefined;
  readonly #startedAt: number | undefined;
  readonly #open = new Map<CallRecord, { entry: Entry; isRetry: boolean }>();
  /** Reads since the last effect. They are recorded if another follows, and cost nothing otherwise. */
  #reads: Entry[] = [];
  #readBytes = 0;

  /** The journal of a script that is starting, or the reason why it cannot resume. */
  static open(
    records: Records,
    source: ScriptSource,
    session: SessionView | undefined,
    limits: Limits,
  ): Journal | string {
    const failed = source.options.resume ? (session ? records.failedOn(session) : []) : undefined;
    if (failed?.length === 0)
      return `Cannot resume: there are no records of a failed script here, so nothing ran. ${GO_ON_ADVICE}`;
    if (failed?.[0]?.isComplete === false)
      return `Cannot resume: the failed script's records passed ${theLimit(limits, "resumeBytes", "bytes")}, so nothing ran. ${GO_ON_ADVICE}`;
    if (failed?.some((script) => Inheritance.isClaimed(script)))
      return "Cannot resume: another script is already resuming from the failed one, so nothing ran.";
    return new Journal(records, records.begin(session?.getLeafId() ?? null), source, limits, failed);
  }

  private constructor(records: Records, script: Script, { text }: ScriptSource, limits: Limits, failed?: Script[]) {
    this.#records = records;
    this.#script = script;
    this.#maxBytes = limits.resumeBytes;
    this.#inheritance = failed && new Inheritance(failed);
    this.#startedAt = READS_CLOCK_OR_CHANCE.test(text) ? Date.now() : undefined;
  }

  /** The recorded reply, if the call has one. Throws for a call that may be neither reused nor sent. */
  consult(call: CallRecord, args: JsonObject): Reply | undefined {
    const { name, hasEffects } = call;
    const entry: Entry = { name, key: keyOf(name, args), hasEffects, outcome: "unsent", order: 0 };
    if (this.#startedAt) entry.timelessKey = keyOf(name, withoutTimeSince(this.#startedAt, args));
    const found = this.#inheritance?.take(entry);
    if (typeof found === "string") {
      const subject = `${name} ${call.preview}`;
      throw found === "unknown"
        ? new Error(
            `${subject} may have run in the failed script, so it was not sent again. Check, and if need be send it without the resume option.`,
          )
        : new FatalCallError(`Cannot resume at ${subject}: ${REASONS[found]} It was not sent. ${GO_ON_ADVICE}`);
    }
    if (found) this.#records.remove(found.script, found.entry);
    if (found?.entry.outcome !== "done") return void this.#open.set(call, { entry, isRetry: !!found });
    this.#put(found.entry, { wasReused: true, order: this.#records.nextOrder() });
    return found.entry.reply;
  }

  /** Until it is answered, a call with effects stands as unknown. */
  noteSending(call: CallRecord): void {
    const open = call.hasEffects && this.#open.get(call);
    if (open) this.#recordEffect(open.entry, { outcome: "unknown" });
  }

  noteEnding(call: CallRecord, { outcome, reply, error }: Ending): void {
    const { entry, isRetry } = this.#open.get(call) ?? {};
    if (!entry) return;
    this.#open.delete(call);
    if (call.hasEffects) {
      this.#recordEffect(entry, { outcome, reply: outcome === "done" ? reply : undefined });
      if (outcome !== "unsent") this.#records.noteEffect(this.#script, isRetry ? this.#inheritance?.scripts : []);
    } else if (outcome === "done" && error === undefined) {
      Object.assign(entry, { outcome, reply, order: this.#records.nextOrder() });
      this.#readBytes += sizeOf(entry);
      if (this.#readBytes <= this.#maxBytes) this.#reads.push(entry);
      else this.#reads = [];
    }
  }

  /** Returns whether a next script could usefully resume from this one. */
  close(hasFailed: boolean): boolean {
    const script = this.#script;
    const inherited = this.#inheritance?.release() ?? [];
    if (hasFailed) this.#records.keep(script, this.#maxBytes);
    else this.#records.forget([script, ...inherited]);
    const effects = [...script.entries].filter(mayHaveActed);
    return hasFailed && (inherited.length > 0 || effects.length > 0) && !effects.some((each) => isStale(each, script));
  }

  #recordEffect(entry: Entry, change: Partial<Entry>): void {
    if (this.#readBytes > this.#maxBytes) this.#records.giveUp(this.#script);
    for (const read of this.#reads.splice(0)) this.#put(read, {});
    this.#readBytes = 0;
    this.#put(entry, { ...change, order: this.#records.nextOrder() });
  }

  #put(entry: Entry, change: Partial<Entry>): void {
    this.#records.put(this.#script, entry, change, this.#maxBytes);
  }
}

const REASONS = {
  stale: "a failed script made this call, but other effects have finished since, so its result may be stale.",
  alike:
    "a failed script made a call like it, with arguments that depend on the time, on chance or on data that has changed.",
};
