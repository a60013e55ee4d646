// One script's calls, kept in bounded space however many there are: rows for people, and counts for the summary.
import { tokensIn } from "../../../base/limits.ts";
import { clip, clipMiddle } from "../../../base/text.ts";
import type { CallRow, CallStatus, CodemodeDetails, RowFacts, ToolTally } from "../details.ts";
import { detached } from "./identity.ts";

const MAX_ROWS = 256;
const NAME_CHARS = 100;
const ERROR_CHARS = 500;
/** Diffs are saved with the session, so the later ones of a large change are cut short. */
const [MIN_DIFF_CHARS, MAX_DIFF_CHARS, ALL_DIFF_CHARS] = [100, 10_000, 40_000];
const PROGRESS_INTERVAL_MS = 100;
/** How many calls with effects are listed from the start and from the end. */
const LISTED_EFFECTS = 5;

/**
 * `refused` is an error before the tool ran, `unread` an effect that worked but whose result could not be had whole,
 * and `interrupted` a cancellation after the call had started.
 */
export type CallState =
  "queued" | "running" | "done" | "reused" | "failed" | "refused" | "unread" | "interrupted" | "unstarted";

const STATUS: Record<CallState, CallStatus> = {
  queued: "running",
  running: "running",
  done: "ok",
  reused: "ok",
  failed: "error",
  refused: "error",
  unread: "error",
  interrupted: "cancelled",
  unstarted: "cancelled",
};

const STATES = Object.keys(STATUS) as CallState[];

export interface LoggedCall {
  readonly row: CallRow;
  readonly hasEffects: boolean;
  readonly counts: ToolCounts;
  state: CallState;
  startedAt: number;
}

export interface ToolCounts {
  name: string;
  hasEffects: boolean;
  states: Record<CallState, number>;
}

export class CallLog {
  readonly counts = new Map<string, ToolCounts>();
  /** The first and the last calls with effects that got to run, and those that were interrupted. */
  readonly #effects = { first: [] as LoggedCall[], last: [] as LoggedCall[], interrupted: [] as LoggedCall[] };
  readonly #open = new Set<LoggedCall>();
  readonly #rows = new Set<LoggedCall>();
  /** Rows to give up for new ones, least telling first: reads that worked, effects that worked, then failures. */
  readonly #spare = [[], [], []] as [LoggedCall[], LoggedCall[], LoggedCall[]];
  readonly #parentId: string;
  readonly #onProgress: ((details: CodemodeDetails) => void) | undefined;
  #timer: NodeJS.Timeout | undefined;
  #hasPublished = false;
  #diffChars = 0;
  returnedChars = 0;

  constructor(parentId: string, onProgress?: (details: CodemodeDetails) => void) {
    this.#parentId = parentId;
    this.#onProgress = onProgress;
  }

  get listedEffects(): LoggedCall[] {
    const { first, last, interrupted } = this.#effects;
    return [...first, ...last, ...interrupted];
  }

  add(name: string, args: string, hasEffects: boolean): LoggedCall {
    const row: CallRow = {
      id: `${this.#parentId}/?`,
      name: name.length > NAME_CHARS ? detached(clip(name, NAME_CHARS)) : name,
      args,
      status: "running",
    };
    const call: LoggedCall = {
      row,
      hasEffects,
      counts: this.countsOf(row.name, hasEffects),
      state: "queued",
      startedAt: 0,
    };
    if (this.#rows.size >= MAX_ROWS)
      this.#rows.delete(this.#spare.find(({ length }) => length > 0)?.shift() as LoggedCall);
    if (this.#rows.size < MAX_ROWS) this.#rows.add(call);
    this.#open.add(call);
    call.counts.states.queued++;
    this.#changed();
    return call;
  }

  start(call: LoggedCall): void {
    call.startedAt = performance.now();
    this.#move(call, "running");
  }

  /** The first outcome stands: a call that ends after the script has is still logged as cancelled. */
  finish(call: LoggedCall, state: CallState, error?: string, facts?: RowFacts): void {
    if (!this.#open.delete(call)) return;
    const { row } = call;
    if (call.startedAt) row.durationMs = Math.round((performance.now() - call.startedAt) * 10) / 10;
    if (error !== undefined) row.error = detached(clipMiddle(error, ERROR_CHARS));
    if (state === "reused") row.reused = true;
    if (facts) Object.assign(row, facts, facts.diff && { diff: this.#withinDiffBudget(facts.diff) });
    this.#move(call, state);
    if (this.#rows.has(call)) this.#spare[row.status !== "ok" ? 2 : call.hasEffects ? 1 : 0].push(call);
    if (call.hasEffects && state !== "refused" && state !== "unstarted") this.#list(call);
    this.#changed();
  }

  countsOf(name: string, hasEffects: boolean): ToolCounts {
    // Made-up names must not grow the table without bound.
    const key = this.counts.size < MAX_ROWS || this.counts.has(name) ? name : "other tools";
    let counts = this.counts.get(key);
    if (!counts) {
      counts = {
        name: key,
        hasEffects,
        states: Object.fromEntries(STATES.map((state) => [state, 0])) as ToolCounts["states"],
      };
      this.counts.set(key, counts);
    }
    counts.hasEffects ||= hasEffects;
    return counts;
  }

  /** Marks what is still open as cancelled, and sends no more progress. */
  close(): void {
    for (const call of this.#open) this.finish(call, call.state === "running" ? "interrupted" : "unstarted");
    clearTimeout(this.#timer);
  }

  details(): CodemodeDetails {
    const tallies = Array.from(this.counts.values(), ({ name, states }) => {
      const tally: ToolTally = { name, running: 0, ok: 0, error: 0, cancelled: 0 };
      for (const state of STATES) tally[STATUS[state]] += states[state];
      return tally;
    });
    const calls = Array.from(this.#rows, ({ row }) => ({ ...row }));
    return { calls, tallies, tokens: { returned: tokensIn(this.returnedChars) } };
  }

  #withinDiffBudget(diff: string): string {
    const kept = detached(
      clip(diff, Math.max(MIN_DIFF_CHARS, Math.min(MAX_DIFF_CHARS, ALL_DIFF_CHARS - this.#diffChars))),
    );
    this.#diffChars += kept.length;
    return kept;
  }

  #move(call: LoggedCall, state: CallState): void {
    call.counts.states[call.state]--;
    call.counts.states[state]++;
    call.state = state;
    call.row.status = STATUS[state];
  }

  #list(call: LoggedCall): void {
    const { first, last, interrupted } = this.#effects;
    if (call.state === "interrupted") {
      if (interrupted.length < LISTED_EFFECTS) interrupted.push(call);
    } else if (first.length < LISTED_EFFECTS) first.push(call);
    else if (last.push(call) > LISTED_EFFECTS) last.shift();
  }

  /** The first call shows at once. After that, changes are gathered. */
  #changed(): void {
    if (!this.#onProgress || this.#timer) return;
    const publish = () => this.#onProgress?.(this.details());
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      publish();
    }, PROGRESS_INTERVAL_MS);
    if (!this.#hasPublished) publish();
    this.#hasPublished = true;
  }
}
