// What resume keeps of a call, and of the script that made it.
import type { Reply } from "../../../vm/reply.ts";
import type { Outcome } from "../calls/record.ts";

/** What an entry costs beside its key and its reply. */
const ENTRY_BYTES = 200;

export interface Entry {
  /** It stays the same when a script that resumes takes the entry over. */
  id: string;
  name: string;
  key: string;
  /** For a call with effects: its arguments as a person is shown them. */
  subject?: string;
  /** For a script that reads the clock or draws random values: the key without the time. */
  timelessKey?: string;
  hasEffects: boolean;
  outcome: Outcome;
  reply?: Reply;
  /** When it was sent and when it ended, in milliseconds since 1970. */
  span: [from: number, to: number];
  wasReused?: boolean;
  /** Whether a later script, which succeeded, made the same call on purpose. */
  wasRepeated?: boolean;
  /** Its place among the script's entries. */
  order: number;
}

export interface ScriptState {
  /** Where the session stood when it began. */
  turn: string | null;
  begunAt: number;
  /** What its relative paths were relative to. */
  folder?: string;
  /** False once it passed the limit, or its file was damaged. */
  isComplete: boolean;
  /** Entries, and reads, up to these places are from before another's effect. */
  staleUpTo: number;
  staleReadsUpTo: number;
}

export interface Script extends ScriptState {
  id: string;
  entries: Set<Entry>;
  bytes: number;
  isRunning: boolean;
  /** Whether a script that is running resumes from it. */
  isClaimed?: boolean;
  /** Whether its process ended before it did, so that nobody has its result. */
  wasKilled?: boolean;
}

export const newScript = (id: string, turn: string | null, begunAt: number): Script => ({
  id,
  turn,
  begunAt,
  entries: new Set(),
  bytes: 0,
  isRunning: true,
  isComplete: true,
  staleUpTo: 0,
  staleReadsUpTo: 0,
});

/** Such a script allows a resume, which reuses nothing. */
export const isEmpty = ({ entries, isComplete }: Script): boolean => entries.size === 0 && isComplete;

export const sizeOf = ({ key, reply }: Entry): number => ENTRY_BYTES + key.length + (reply?.value.size ?? 0);

export const mayHaveActed = ({ hasEffects, outcome }: Entry): boolean =>
  hasEffects && (outcome === "done" || outcome === "unknown");

export const isStale = ({ order, hasEffects }: Entry, script: Script): boolean =>
  order <= script.staleUpTo || (!hasEffects && order <= script.staleReadsUpTo);
