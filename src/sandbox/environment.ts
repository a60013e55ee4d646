// What a host gives a script to run in, and what it gets back.
import type { JsonObject } from "../base/json.ts";
import type { Limits } from "../base/limits.ts";
import type { Lookups } from "../catalog/lookups.ts";
import type { ScriptTools } from "../catalog/script-tools.ts";
import type { MODEL_METHODS, Printable } from "../vm/protocol.ts";
import type { Reply } from "../vm/reply.ts";
import type { ScriptFailure } from "./failure.ts";
import type { OutputItem } from "./output.ts";
import type { KeptValues, StoreDraft } from "./store.ts";

export type Service = (args: unknown[], signal: AbortSignal) => unknown;
export type ModelServices = Record<(typeof MODEL_METHODS)[number], Service>;

/** Thrown by `callTool` to fail the script in a way that it cannot catch. */
export class FatalCallError extends Error {}

/** Signals abort when the script ends before the call does. */
export interface Environment {
  limits: Limits;
  scriptTools: ScriptTools;
  lookups: Lookups;
  /**
   * `name` is as the script spelt it, and `args` may hold BigInts. Where `isLarge`, each pass over them takes tens of
   * milliseconds. A rejection becomes the call's error.
   */
  callTool(name: string, args: unknown, signal: AbortSignal, isLarge: boolean): Promise<Reply>;
  /** Called once, at the script's first use of the store. `mayWrite` is false if it has no way to call `store`. */
  openStore(signal: AbortSignal, mayWrite: boolean): StoreDraft | Promise<StoreDraft>;
  /** A script has the globals `keep`, `models` and `input` only where these three are given. */
  kept?: KeptValues;
  models?: ModelServices;
  input?: JsonObject;
  /** Gets each item as it is printed. If this throws, the script fails. */
  onOutput?(item: OutputItem): void;
  signal?: AbortSignal;
}

export interface RunResult {
  failure?: ScriptFailure;
  /** Everything printed, ending with the returned value. */
  output: OutputItem[];
  returned?: Printable;
  /** What the script gave to `exit`, from 0 to 255. Whether that is a failure is for the host to say. */
  exitCode?: number;
  /** What the script overlooked, for the reader of its output. */
  notes: string[];
  /** How many calls with effects failed in a result that the script never looked at. */
  unseenFailures: number;
  /** By name, the calls that the script made and `callTool` never got. */
  unsent: Map<string, number>;
}
