// Calls on one file run one at a time and in order, so that what is on disk after each is that call's own work.
import { until, within } from "../../base/until.ts";

/** How long a cancelled call is given to settle, so that a tool that ignores its signal jams nothing. */
const GRACE_MS = 1000;

interface Turn {
  done: Promise<unknown>;
  signal: AbortSignal;
}

const endOf = ({ done, signal }: Turn): Promise<unknown> => until(signal, done).catch(() => within(GRACE_MS, done));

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
