// The record of the calls that a tool made while it ran. It is kept with the session and never sent to the model.
import type { CallOutcome } from "../api/extension.ts";
import { textOf } from "../base/content.ts";
import { head } from "../base/text.ts";

const MAX_CALLS = 256;
const MAX_ARGUMENT_BYTES = 8 * 1024;
const MAX_TOTAL_ARGUMENT_BYTES = 32 * 1024;
const MAX_ERROR_CHARS = 500;

export interface NestedCall {
  id: string;
  name: string;
  status: "ok" | "error" | "unfinished";
  arguments?: unknown;
  /** The size of arguments that there was no room for. */
  argumentsBytes?: number;
  durationMs?: number;
  error?: string;
}

export interface NestedCalls {
  calls: NestedCall[];
  /** False when a call or its arguments were left out, or a call had not finished. */
  complete: boolean;
}

export class NestedCallRecorder {
  readonly #calls: NestedCall[] = [];
  #argumentBytes = 0;
  #hasGaps = false;

  async record(id: string, name: string, args: unknown, run: () => Promise<CallOutcome>): Promise<CallOutcome> {
    if (this.#calls.length >= MAX_CALLS) {
      this.#hasGaps = true;
      return run();
    }
    const json = JSON.stringify(args ?? {});
    const bytes = Buffer.byteLength(json);
    const fits = bytes <= MAX_ARGUMENT_BYTES && this.#argumentBytes + bytes <= MAX_TOTAL_ARGUMENT_BYTES;
    const call: NestedCall = {
      id,
      name,
      status: "unfinished",
      ...(fits ? { arguments: JSON.parse(json) } : { argumentsBytes: bytes }),
    };
    if (fits) this.#argumentBytes += bytes;
    else this.#hasGaps = true;
    this.#calls.push(call);

    const outcome = await run();
    call.status = outcome.isError ? "error" : "ok";
    call.durationMs = outcome.durationMs;
    if (outcome.isError) call.error = head(textOf(outcome.result.content), MAX_ERROR_CHARS);
    return outcome;
  }

  /** `undefined` when no call was made. */
  snapshot(): NestedCalls | undefined {
    if (this.#calls.length === 0) return undefined;
    const calls = this.#calls.map((call) => ({ ...call }));
    return { calls, complete: !this.#hasGaps && calls.every(({ status }) => status !== "unfinished") };
  }
}
