// The `details` of a codemode result: saved with the session, shown to people, never sent to the model.
// Pi's built-in writes `calls` and `fullOutputPath` in the same shape, and none of the rest.

export type CallStatus = "running" | "ok" | "error" | "cancelled";

/** What a view shows of one of the host's own tools. */
export interface RowFacts {
  /** May be cut short, unlike the counts of changed lines. */
  diff?: string;
  lines?: { added: number; removed: number };
  bytes?: number;
  exitCode?: number;
  /** The file that the call changed, as the script named it. */
  path?: string;
  canUndo?: boolean;
}

export interface CallRow extends RowFacts {
  id: string;
  name: string;
  args: string;
  status: CallStatus;
  durationMs?: number;
  error?: string;
  cost?: number;
  reused?: true;
  /** While it runs: the end of what the tool has reported so far. */
  tail?: string;
  /** While it waits out a rate limit: when it is sent again, in milliseconds since 1970. */
  retryAt?: number;
}

export interface FileChange {
  path: string;
  added: number;
  removed: number;
}

export type ToolTally = { name: string } & Record<CallStatus, number>;

export interface CodemodeDetails {
  calls: CallRow[];
  fullOutputPath?: string;
  /** While the script runs: when it began, in milliseconds since 1970, and the end of its output so far. */
  progress?: { startedAt: number; output: string };
  /** Every file that the script changed, also by calls that `calls` has no room for. Up to 1,000. */
  changes?: FileChange[];
  /** What the script gave to `exit`. */
  exitCode?: number;
  /** How many calls with effects failed in a result that the script never looked at. */
  unseenFailures?: number;
  /** Counts of every call, also of those that `calls` has no room for. */
  tallies?: ToolTally[];
  /** Estimated tokens that the tools returned to the script, and that the result gives the model. */
  tokens?: { returned: number; shown?: number };
  /** Dollars spent on `models.*`. */
  cost?: number;
  notes?: string[];
  failure?: { kind: string; text: string; line?: number; calls: string; canResume?: boolean };
}

export const callsIn = ({ running, ok, error, cancelled }: ToolTally): number => running + ok + error + cancelled;
