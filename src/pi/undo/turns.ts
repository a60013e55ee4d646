// Calls on one file run one at a time and in order, so that what is on disk after each is that call's own work.
import { once } from "node:events";
import { setTimeout as delay } from "node:timers/promises";

/** How long a cancelled call is given to settle, so that a tool that ignores its signal jams nothing. */
const GRACE_MS = 1000;

interface Turn {
  done: Promise<unknown>;
  signal: AbortSignal;
}

async function endOf({ done, signal }: Turn): Promise<void> {
  const waiting = new AbortController();
  const cancelled = signal.aborted ? Promise.resolve() : once(AbortSignal.any([signal]), "abort", waiting);
  await Promise.race([done, cancelled.then(() => delay(GRACE_MS, undefined, waiting))]);
  waiting.abort();
}

export class Turns {
  readonly #last = new Map<string, Turn>();

  take<Result>(path: string, signal: AbortSignal, work: () => Promise<Result>): Promise<Result> {
    const previous = this.#last.get(path);
    const result = previous ? endOf(previous).then(work) : work();
    const leave = () => this.#last.get(path) === turn && this.#last.delete(path);
    const turn: Turn = { done: result.then(leave, leave), signal };
    this.#last.set(path, turn);
    return result;
  }

  async allDone(): Promise<void> {
    await Promise.all(this.#last.values().map(endOf));
  }
}
