// What the three parties of a run say to each other. The host (sandbox/) owns the tools, the output and the deadline.
// The guest (guest/) owns the script, its promises and its queue of calls. The worker (worker/) carries packed
// messages between the two without reading them, and owns the VM.
import { isObject } from "../base/json.ts";
import type { Limits } from "../base/limits.ts";
import type { Lent } from "./lent.ts";
import type { Misuse } from "./misuse.ts";

/** The script's name in a stack trace. The engine adds `:line:column`, and a tool call's own frame has `@offset`. */
export const SCRIPT_FILE = "script.js";

// Guest to host.

/** A value on its way to the output. Where `exotic`, the tree holds more than JSON, partly as `Tagged` nodes. */
export interface Printable {
  tree: unknown;
  exotic: boolean;
}

export const TAG = "\0type";
export type Tagged =
  | { [TAG]: "Map"; entries: [unknown, unknown][] }
  | { [TAG]: "Set"; items: unknown[] }
  | { [TAG]: "Error"; name: string; message: string; fields: object }
  | { [TAG]: "BigInt" | "Label"; text: string };

/** A `Tagged` node also has this key, set to `undefined`. The guest leaves such fields out of a script's own objects. */
export const SEAL = "\0seal";
export const isTagged = (tree: unknown): tree is Tagged => isObject(tree) && SEAL in tree && tree[SEAL] === undefined;

/** Calls are lists, which cross faster than objects. Their length tells them apart. */
export type CallRequest =
  [id: number, name: string, args: unknown, stack: string] | [id: number, name: ServiceName, args: unknown[]];

export type GuestMessage =
  | CallRequest
  | { type: "ask"; question: Question }
  | { type: "text"; value: Printable }
  | { type: "console"; values: Printable; stderr?: true }
  | { type: "end"; ending: Ending; report: Partial<Report> };

/** What the guest needs to know before it can go on. The VM waits for the answer. */
export type Question =
  | { about: "name"; path: string }
  | { about: "members"; path: string }
  | { about: "allTools" | "input" | "keptKeys" }
  | { about: "summary"; name: string }
  | { about: "stored"; key: string | undefined }
  | { about: "kept"; key: string }
  | { about: "keep"; key: string; part: string; isFirst: boolean; isLast: boolean }
  | { about: "misuse"; misuse: Misuse }
  | { about: "image"; value: unknown };

/** The key that was asked for, or all of them, and the size of the whole store. */
export interface StoreAnswer {
  entries: [key: string, json: string][];
  chars: number;
}

export interface ErrorInfo {
  name: string;
  message: string;
}

/** Calls, as the script wrote them, from one place. A spare one was not taken up, while another from there was. */
export interface OpenCalls {
  label: string;
  stack: string;
  isSpare: boolean;
  count: number;
}

/** A thrown value that is no error has no name, and one that cannot be printed has no message either. */
export type Thrown = Partial<ErrorInfo> & { stack: string; causes: string[] };

export type Ending =
  | { how: "returned"; value?: Printable; open?: OpenCalls[]; exitCode?: number }
  | { how: "threw" | "unhandled"; error: Thrown }
  | { how: "stalled" | "tooManyCalls" | "stopped" };

export const MAX_REPORTED = 5;

/** What the guest noticed and the script may have missed. */
export interface Report {
  /** The number of calls to each tool that never left the guest's queue. */
  unsent: Record<string, number>;
  unseen: { some: { label: string; text: string }[]; count: number; withEffects: number };
  /** The JSON of each value that the script stored. */
  stored: Record<string, string | undefined>;
  missingFields: { label: string; stack: string; field: string }[];
  /** The digits of the first integer that `JSON.parse` changed. */
  roundedInteger: string;
}

// Host to guest.

export interface RunSettings extends Pick<Limits, "calls" | "nesting" | "storeValueChars" | "storeTotalChars"> {
  /** How many calls may be with the host at once. The rest wait in the guest, where the heap limit bounds them. */
  window: number;
  /** The globals that not every script gets. */
  has: Record<"keep" | "models" | "input", boolean>;
}

/** The global functions that the host serves. */
export const LOOKUPS = ["api", "searchTools", "describeTool", "describeNamespace"] as const;
export const MODEL_METHODS = [
  "getModelsOfType",
  "getAvailableOfType",
  "getModelOfType",
  "classify",
  "generateImages",
] as const;
export type ServiceName = (typeof LOOKUPS)[number] | (typeof MODEL_METHODS)[number];

/** Marks a result that says its call failed. It is reported unless the script reads one of `fields`. */
export interface ResultFailure {
  text: string;
  fields: string[];
  hasEffects?: boolean;
}

/**
 * How the guest is to take a reply's value. An `error` is an `ErrorInfo`, a `failure` comes ahead of its result, and a
 * `record` has declared fields.
 */
export const ReplyKind = { value: 0, mcpResult: 1, toolList: 2, error: 3, tooLarge: 4, failure: 5, record: 6 } as const;
export type ReplyKind = (typeof ReplyKind)[keyof typeof ReplyKind];

/** Calls count from 1, which leaves this id for the answer to a question. */
export const ANSWER_ID = 0;
export type Answer = { value: unknown } | { error: ErrorInfo };

// Host and worker.

/** The id of a run's first frame, the host's `RunSettings`, and of its last, the worker's `Done`. */
export const EDGE_ID = -1;
/** The id of the host's second frame. The VM is set up while the host compiles this. */
export const SCRIPT_ID = -2;

export interface Runnable {
  /** An expression whose value is the script as a function. It has the script's line numbers. */
  code: string;
  /** A script gets `store` and the timers only if it can reach them. */
  mayStore: boolean;
  usesTimers: boolean;
}

export interface Done {
  grownBytes: number;
  heapWasFull: boolean;
  /** Whether the engine trapped, after which the worker is not used again. */
  isBroken: boolean;
}

/** `Done` is its frame's kind. The memory grows by whole pages, which leaves the low bits free. */
export const doneAsKind = ({ grownBytes, heapWasFull, isBroken }: Done): number =>
  grownBytes | +heapWasFull | (+isBroken << 1);
export const doneFrom = (kind: number): Done => ({
  grownBytes: (kind & ~3) >>> 0,
  heapWasFull: !!(kind & 1),
  isBroken: !!(kind & 2),
});

// Worker and guest.

/** What `poll` returns in place of a time to wait. */
export const AGAIN = -1;
export const PromiseState = { pending: 0, fulfilled: 1, rejected: 2 } as const;

export interface GuestExports {
  configure(settings: RunSettings): void;
  /** `script` is the compiled function, or the error that compiling it gave. */
  start(script: unknown, mayStore: number, usesTimers: number): void;
  settle(id: number, kind: ReplyKind, value: unknown): void;
  /** Returns how many milliseconds the worker may wait for a reply, or `AGAIN`. */
  poll(jobsLeft: number): number;
  stop(): void;
  errorFrom(info: ErrorInfo): Error;
}

export interface GuestImports {
  /** Returns the message's size in bytes. */
  send(message: GuestMessage): number;
  /** Sends a question and waits. `undefined` means that the run was stopped meanwhile. */
  ask(message: GuestMessage): Answer | undefined;
  /** Sends the last message and interrupts whatever still runs. */
  end(message: GuestMessage): void;
  /** How many small replies lie ready for the guest. */
  arrivals(): number;
  /** A `PromiseState`, or a negative number for any other value. Neither of these two takes the promise up. */
  stateOf(promise: unknown): number;
  resultOf(promise: unknown): unknown;
  lent: Lent;
}
