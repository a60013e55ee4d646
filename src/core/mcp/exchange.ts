// One request from its start to its answer, however many messages that takes: its clock, and whom it can ask.
import { count } from "../../base/text.ts";
import { ServerFault } from "./faults.ts";
import type { Answer, Question } from "./questions.ts";

export interface Progress {
  progress: number;
  total?: number;
  message?: string;
}

/** Whoever made a request. */
export interface Caller {
  signal?: AbortSignal;
  onProgress?(progress: Progress): void;
  ask?(params: Question["params"], signal: AbortSignal): Promise<Answer>;
  /** The same for all calls whose questions go to the same person. */
  session?: unknown;
}

/** The protocol's own timeout cannot be stopped while a person thinks, so the clock is ours. */
export class Exchange {
  readonly caller: Caller;
  readonly timeoutMs: number;
  readonly #stop = new AbortController();
  readonly #cancel = () => this.#stop.abort(new ServerFault("it was cancelled", { outcome: "unknown" }));
  readonly #timer: NodeJS.Timeout;
  #over: AbortController | undefined;
  #holds = 0;

  constructor(caller: Caller, timeoutMs: number) {
    this.caller = caller;
    this.timeoutMs = timeoutMs;
    this.#timer = setTimeout(() => {
      if (this.#holds > 0) return;
      const problem = `no answer within its timeout of ${count(timeoutMs / 1000)} s`;
      this.#stop.abort(new ServerFault(problem, { outcome: "unknown" }));
    }, timeoutMs);
    if (caller.signal?.aborted) this.#cancel();
    caller.signal?.addEventListener("abort", this.#cancel);
  }

  /** Aborts, with a `ServerFault`, when it is cancelled or times out. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  /** Aborts when it has ended in any way. */
  get over(): AbortSignal {
    this.#over ??= new AbortController();
    return this.#over.signal;
  }

  /** A sign of life, which restarts the clock. */
  readonly report = (progress: Progress): void => {
    this.#timer.refresh();
    this.caller.onProgress?.(progress);
  };

  /** Stops the clock until the returned function is called. */
  hold(): () => void {
    this.#holds++;
    return () => {
      this.#holds--;
      if (!this.#over?.signal.aborted) this.#timer.refresh();
    };
  }

  end(): void {
    clearTimeout(this.#timer);
    this.caller.signal?.removeEventListener("abort", this.#cancel);
    this.#over?.abort();
  }
}

/** Puts a question that came from one of these exchanges. It stands until all have ended, or `withdrawn` aborts. */
export async function askFor(
  exchanges: readonly Exchange[],
  params: Question["params"],
  withdrawn?: AbortSignal,
): Promise<Answer> {
  const unwanted = new AbortController();
  const check = () => (withdrawn?.aborted || exchanges.every(({ over }) => over.aborted)) && unwanted.abort();
  for (const signal of [withdrawn, ...exchanges.map(({ over }) => over)])
    signal?.addEventListener("abort", check, { signal: unwanted.signal });
  const releases = exchanges.map((exchange) => exchange.hold());
  try {
    return (await exchanges.at(-1)?.caller.ask?.(params, unwanted.signal)) ?? { action: "cancel" };
  } catch {
    return { action: "cancel" };
  } finally {
    for (const release of releases) release();
    unwanted.abort();
  }
}
