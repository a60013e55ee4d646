// The one record of a call. The rows, the failure list and resume are views of it.
import type { CallOutcome, Fault } from "../../../api/extension.ts";
import type { CallRow, CallStatus, RowFacts } from "../details.ts";
import { tellsOfLoss } from "./error-texts.ts";
import { errorOf } from "./knowledge.ts";

export type Outcome = "done" | Fault["outcome"];

export interface Ending {
  outcome: Outcome;
  /** Beside `done`, it says why the result could not be passed on whole. */
  error?: string;
  facts?: RowFacts;
  isReused?: boolean;
  /** Whether the script's end cut it off. */
  isCancelled?: boolean;
  cost?: number;
}

export interface CallRecord {
  id: string;
  readonly name: string;
  readonly preview: string;
  /** The arguments as a list of effects names them. */
  readonly subject: string;
  readonly hasEffects: boolean;
  /** What stands if the script ends now. */
  outcomeSoFar: Outcome;
  live?: Pick<CallRow, "tail" | "retryAt">;
  /** When it left the queue. */
  sentAt?: number;
  durationMs?: number;
  /** Set once, by `CallLog.end`. */
  ending?: Ending;
}

/** What the host's answer says of a call. `fault` is what the tool or the host's own texts tell. */
export function outcomeOf(answer: CallOutcome, fault: Fault | undefined, wasCancelled: boolean): Outcome {
  if (!answer.isError) return "done";
  if (answer.durationMs === undefined || fault?.outcome === "unsent") return "unsent";
  if (wasCancelled) return "unknown";
  return (
    fault?.outcome ??
    (answer.result.structuredContent === undefined && tellsOfLoss(errorOf(answer)) ? "unknown" : "refused")
  );
}

const STATUS = {
  running: "running",
  done: "ok",
  reused: "ok",
  unread: "error",
  refused: "error",
  unknown: "error",
  unsent: "error",
  interrupted: "cancelled",
  unstarted: "cancelled",
} satisfies Record<string, CallStatus>;

/** An outcome, as far as a reader tells them apart. */
export type Standing = keyof typeof STATUS;

export const statusOf = (standing: Standing): CallStatus => STATUS[standing];

export function standingOf({ ending, hasEffects }: CallRecord): Standing {
  if (!ending) return "running";
  const { outcome, error, isReused, isCancelled } = ending;
  if (isCancelled) return outcome === "unsent" ? "unstarted" : "interrupted";
  if (outcome !== "done") return outcome;
  return isReused ? "reused" : error === undefined ? "done" : hasEffects ? "unread" : "refused";
}

export function rowOf(call: CallRecord): CallRow {
  const { id, name, preview: args, durationMs, ending, live } = call;
  const { error, cost, facts, isReused } = ending ?? {};
  return {
    id,
    name,
    args,
    status: STATUS[standingOf(call)],
    durationMs,
    error,
    cost,
    ...(ending ? facts : live),
    ...(isReused && { reused: true }),
  };
}
