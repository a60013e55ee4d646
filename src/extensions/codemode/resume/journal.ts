// One script's record of its calls, from which a corrected script can go on without repeating an effect.
import type { Reply } from "../../../vm/reply.ts";

/** What an entry costs beside its key and its reply. */
const ENTRY_BYTES = 200;

export interface Entry {
  key: string;
  hasEffects: boolean;
  /** `retry` is a call that failed or never started, and `uncertain` an effect that was cancelled in flight. */
  outcome: Reply | "retry" | "uncertain";
  /** Set once something else has changed the world since. Such an entry can be neither used nor run again. */
  isStale: boolean;
}

const sizeOf = ({ key, outcome }: Entry): number =>
  ENTRY_BYTES + key.length + (typeof outcome === "object" ? outcome.value.size : 0);

/** Of calls alike, a finished one goes first: if a retry worked, the attempt before it must not run again. */
const priority = ({ outcome }: Entry): number => (typeof outcome === "object" ? 0 : outcome === "uncertain" ? 1 : 2);

export class Journal {
  /** False once an entry had to be dropped to stay within the limit. */
  isComplete = true;
  readonly #maxBytes: number;
  #entries: Entry[] = [];
  #bytes = 0;
  /** Reads since the last effect. They join the entries if another effect follows, and otherwise run again. */
  #reads: Entry[] | "dropped" = [];
  #readBytes = 0;
  /** Entries that have not been made stale yet. */
  #fresh: Entry[] = [];
  /** The failed script's entries that this one has not reached, each list in reverse order. */
  readonly #inherited: Map<string, Entry[]>;
  #hasRetriedEffect = false;
  #hasNewEffect = false;

  constructor(maxBytes: number, inherited: readonly Entry[] = []) {
    this.#maxBytes = maxBytes;
    const ordered = inherited.map((entry) => ({ ...entry })).sort((a, b) => priority(a) - priority(b));
    this.#inherited = Map.groupBy(ordered.toReversed(), ({ key }) => key);
    this.#fresh = ordered;
    this.#bytes = ordered.reduce((sum, entry) => sum + sizeOf(entry), 0);
  }

  /** The failed script's entry for this call. Unless it says to retry, it carries over to this script. */
  take(key: string): Entry | undefined {
    const entry = this.#inherited.size > 0 ? this.#inherited.get(key)?.pop() : undefined;
    if (!entry || entry.outcome === "retry") return entry;
    entry.isStale ||= this.#isOvertaken(entry);
    this.#entries.push(entry);
    // A script that tries an uncertain call again gets the same answer.
    if (entry.outcome === "uncertain") this.#inherited.get(key)?.push({ ...entry });
    return entry;
  }

  /** `isRetry` says that the failed script made this call too. */
  record(key: string, hasEffects: boolean, outcome: Entry["outcome"], isRetry: boolean): void {
    const entry: Entry = { key, hasEffects, outcome, isStale: false };
    if (!hasEffects) {
      if (typeof outcome === "object") this.#recordRead(entry);
      return;
    }
    if (typeof outcome === "object") {
      if (this.#reads === "dropped") this.isComplete = false;
      else for (const read of this.#reads) this.#keep(read);
      this.#reads = [];
      this.#readBytes = 0;
      this.#hasRetriedEffect ||= isRetry;
    }
    this.#fresh.push(entry);
    this.#keep(entry);
  }

  /** This script ran a call with effects that the failed script did not make. */
  noteNewEffect(): void {
    this.#hasNewEffect = true;
  }

  /** Something other than this script had an effect. */
  disturb(): void {
    for (const entry of this.#fresh) entry.isStale = true;
    this.#fresh = [];
  }

  /** Everything that the next script needs, used by this one or not. */
  close(): Entry[] {
    const unused = [...this.#inherited.values()].flatMap((entries) => entries.toReversed());
    for (const entry of unused) entry.isStale ||= this.#isOvertaken(entry);
    return [...this.#entries, ...unused];
  }

  /** A read from before a failed effect says nothing of the world after that effect has worked. */
  #isOvertaken({ hasEffects }: Entry): boolean {
    return this.#hasNewEffect || (this.#hasRetriedEffect && !hasEffects);
  }

  #recordRead(entry: Entry): void {
    this.#readBytes += sizeOf(entry);
    if (this.#reads === "dropped") return;
    if (this.#bytes + this.#readBytes <= this.#maxBytes) {
      this.#reads.push(entry);
      this.#fresh.push(entry);
    } else {
      const dropped = new Set(this.#reads);
      this.#fresh = this.#fresh.filter((each) => !dropped.has(each));
      this.#reads = "dropped";
    }
  }

  #keep(entry: Entry): void {
    this.#bytes += sizeOf(entry);
    this.isComplete &&= this.#bytes <= this.#maxBytes;
    if (this.isComplete) this.#entries.push(entry);
    else [this.#entries, this.#fresh] = [[], []];
  }
}
