// One script's calls, kept in bounded space however many there are: the records worth showing, and counts of all.
import { tokensIn } from "../../../base/limits.ts";
import { clip, clipMiddle } from "../../../base/text.ts";
import type { CodemodeDetails, FileChange, RowFacts, ToolTally } from "../details.ts";
import { detached } from "./identity.ts";
import { type CallRecord, type Ending, type Outcome, rowOf, type Standing, standingOf, statusOf } from "./record.ts";

const MAX_ROWS = 256;
const MAX_CHANGES = 1000;
const NAME_CHARS = 100;
const ERROR_CHARS = 500;
/** Diffs are saved with the session, so the later ones of a large change are cut short. */
const [MIN_DIFF_CHARS, MAX_DIFF_CHARS, ALL_DIFF_CHARS] = [100, 10_000, 40_000];
/** How many calls with effects are listed from the start, from the end, and of those whose outcome is unknown. */
const LISTED_EFFECTS = 5;

export interface ToolCounts {
  name: string;
  hasEffects: boolean;
  standings: Partial<Record<Standing, number>>;
}

export class CallLog {
  readonly counts = new Map<string, ToolCounts>();
  returnedChars = 0;
  readonly #effects = { first: [] as CallRecord[], last: [] as CallRecord[], unknown: [] as CallRecord[] };
  readonly #open = new Set<CallRecord>();
  readonly #rows = new Set<CallRecord>();
  /** Rows to give up for new ones, least telling first: reads that worked, effects that worked, then failures. */
  readonly #spare = [[], [], []] as [CallRecord[], CallRecord[], CallRecord[]];
  readonly #changes = new Map<string, FileChange>();
  readonly #parentId: string;
  readonly #onChange: () => void;
  #diffChars = 0;

  constructor(parentId: string, onChange: () => void) {
    this.#parentId = parentId;
    this.#onChange = onChange;
  }

  get listedEffects(): CallRecord[] {
    return Object.values(this.#effects).flat();
  }

  add(given: string, preview: string, hasEffects: boolean, subject = preview): CallRecord {
    const name = given.length > NAME_CHARS ? detached(clip(given, NAME_CHARS)) : given;
    const call: CallRecord = { id: `${this.#parentId}/?`, name, preview, subject, hasEffects, outcomeSoFar: "unsent" };
    if (this.#rows.size >= MAX_ROWS)
      this.#rows.delete(this.#spare.find(({ length }) => length > 0)?.shift() as CallRecord);
    if (this.#rows.size < MAX_ROWS) this.#rows.add(call);
    this.#open.add(call);
    this.count(call, "running", 1);
    this.#onChange();
    return call;
  }

  /** Gives a call its outcome. The first stands, and this returns whether that is the one. */
  end(call: CallRecord, ending: Ending): boolean {
    if (!this.#open.delete(call)) return false;
    if (call.sentAt) call.durationMs = Math.round((performance.now() - call.sentAt) * 10) / 10;
    if (ending.error !== undefined) ending.error = detached(clipMiddle(ending.error, ERROR_CHARS));
    if (ending.facts) this.#noteFacts(ending.facts, ending.outcome);
    call.ending = ending;
    call.live = undefined;
    const standing = standingOf(call);
    this.count(call, "running", -1);
    this.count(call, standing, 1);
    if (this.#rows.has(call)) this.#spare[statusOf(standing) !== "ok" ? 2 : call.hasEffects ? 1 : 0].push(call);
    if (call.hasEffects && ending.outcome !== "unsent") this.#list(call);
    this.#onChange();
    return true;
  }

  count(
    { name: given, hasEffects }: Pick<CallRecord, "name" | "hasEffects">,
    standing: Standing,
    amount: number,
  ): void {
    // Made-up names must not grow the table without bound.
    const name = this.counts.size < MAX_ROWS || this.counts.has(given) ? given : "other tools";
    if (!this.counts.has(name)) this.counts.set(name, { name, hasEffects, standings: {} });
    const counts = this.counts.get(name) as ToolCounts;
    counts.hasEffects ||= hasEffects;
    counts.standings[standing] = (counts.standings[standing] ?? 0) + amount;
  }

  /** The calls that are still open, each with the ending that the script's own gives it. */
  cutOff(): [CallRecord, Ending][] {
    return Array.from(this.#open, (call) => [
      call,
      { outcome: call.outcomeSoFar === "unsent" ? "unsent" : "unknown", isCancelled: true },
    ]);
  }

  details(): CodemodeDetails {
    const tallies = Array.from(this.counts.values(), ({ name, standings }) => {
      const tally: ToolTally = { name, running: 0, ok: 0, error: 0, cancelled: 0 };
      for (const [standing, amount] of Object.entries(standings)) tally[statusOf(standing as Standing)] += amount;
      return tally;
    });
    const changes = this.#changes.size > 0 && { changes: [...this.#changes.values()] };
    return {
      calls: Array.from(this.#rows, rowOf),
      tallies,
      ...changes,
      tokens: { returned: tokensIn(this.returnedChars) },
    };
  }

  #noteFacts(facts: RowFacts, outcome: Outcome): void {
    if (facts.diff) {
      const room = Math.max(MIN_DIFF_CHARS, Math.min(MAX_DIFF_CHARS, ALL_DIFF_CHARS - this.#diffChars));
      facts.diff = detached(clip(facts.diff, room));
      this.#diffChars += facts.diff.length;
    }
    if (facts.path !== undefined && outcome === "done") this.#noteChange(facts.path, facts.lines);
  }

  #noteChange(path: string, { added = 0, removed = 0 } = {}): void {
    const before = this.#changes.get(path);
    if (!before && this.#changes.size >= MAX_CHANGES) return;
    this.#changes.set(path, { path, added: added + (before?.added ?? 0), removed: removed + (before?.removed ?? 0) });
  }

  #list(call: CallRecord): void {
    const { first, last, unknown } = this.#effects;
    if (call.ending?.outcome === "unknown") {
      if (unknown.length < LISTED_EFFECTS) unknown.push(call);
    } else if (first.length < LISTED_EFFECTS) first.push(call);
    else if (last.push(call) > LISTED_EFFECTS) last.shift();
  }
}
