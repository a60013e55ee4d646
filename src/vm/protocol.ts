// What the three parties of a run say to each other. The host (run.ts) owns the tools, the output and the deadline.
// The guest (guest/) owns the script, its promises and its queue of calls. The worker (worker/) carries packed
// messages between the two without reading them, and owns the VM.
import type { Limits } from "../base/limits.ts";
import type { Lent } from "./lent.ts";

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

export type GuestMessage =
  | { type: "tool"; id: number; name: string; args: unknown; stack: string }
  | { type: "service"; id: number; name: ServiceName; args: unknown[] }
  | { type: "ask"; question: Question }
  | { type: "text"; value: Printable }
  | { type: "console"; values: Printable }
  | { type: "end"; ending: Ending; report?: Partial<Report> };

/** What the guest needs to know before it can go on. The VM waits for the answer. */
export type Question =
  | { about: "name"; path: string }
  | { about: "members"; path: string }
  | { about: "allTools" }
  | { about: "summary"; name: string }
  | { about: "load"; key: string }
  | { about: "store"; key: string; value: unknown }
  | { about: "image"; value: unknown };

export interface ErrorInfo {
  name: string;
  message: string;
}

/** A call as the script wrote it, and the stack at that place. */
export interface CallSite {
  label: string;
  stack: string;
}

export type Ending =
  | { how: "returned"; value?: Printable }
  | { how: "threw" | "unhandled"; error: ErrorInfo & { stack: string } }
  | { how: "abandoned"; calls: CallSite[]; count: number }
  | { how: "stalled" | "tooManyCalls" | "stopped" };

/** What the guest noticed and the script may have missed. */
export interface Report {
  /** The number of calls to each tool that never left the guest's queue. */
  unsent: Record<string, number>;
  uncheckedErrors: { label: string; text: string }[];
  uncheckedErrorCount: number;
  missingFields: { label: string; field: string; shape: string }[];
}

// Host to guest.

export interface RunSettings {
  calls: Limits["calls"];
  nesting: Limits["nesting"];
  /** How many calls may be with the host at once. The rest wait in the guest, where the heap limit bounds them. */
  window: number;
  models: boolean;
  timers: boolean;
  /** Whether the word `then` is anywhere in the script. */
  mentionsThen: boolean;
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

/** How the guest is to take a reply's value. An `error` is an `ErrorInfo`. */
export const ReplyKind = { value: 0, mcpResult: 1, toolList: 2, error: 3, tooLarge: 4 } as const;
export type ReplyKind = (typeof ReplyKind)[keyof typeof ReplyKind];

/** Calls count from 1, which leaves this id for the answer to a question. */
export const ANSWER_ID = 0;
export type Answer = { value: unknown } | { error: ErrorInfo };

// Host and worker. A frame with an id of 0 or more is a reply, and any other says what it holds by its id.

export const FrameId = { run: -1, guestMessage: -2, done: -3 } as const;

export interface RunRequest {
  code: string;
  settings: RunSettings;
}

/** The last frame of a run. */
export interface Done {
  grownBytes: number;
  heapWasFull: boolean;
  /** Whether the engine trapped, after which the worker is not used again. */
  isBroken: boolean;
}

// Worker and guest.

/** What `poll` returns in place of a time to wait. */
export const ENDED = -1;

export interface GuestExports {
  /** `script` is the compiled function, or the error that compiling it gave. */
  start(script: unknown, settings: RunSettings): void;
  settle(id: number, kind: ReplyKind, value: unknown): void;
  /** Returns how many milliseconds the worker may wait for a reply, or `ENDED`. */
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
  /** How many replies lie ready for the guest. The ring that they lie in bounds their size. */
  arrivals(): number;
  lent: Lent;
}
