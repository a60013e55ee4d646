// The worker threads of the whole process. A script takes a warm worker and gives it back with its VM restored, so any
// session may have it next. One that died or grew large is replaced. Only a busy worker keeps the process alive.
import { setTimeout as sleep } from "node:timers/promises";
import type { Done } from "./protocol.ts";
import { SandboxWorker } from "./thread.ts";

const MAX_WORKERS = 32;
/** WebAssembly memory never shrinks, so a worker that grew past this is ended to give it back. */
const MAX_KEPT_GROWTH_BYTES = 64 * 2 ** 20;
/** After this long without a script, the pool shrinks to one small worker. */
const IDLE_MS = 5000;
const LENDING_POLL_MS = 20;

class WorkerPool {
  /** Settles when the worker that is lent is back, which is far sooner than another could start. */
  loan: Promise<unknown> | undefined;
  /** The one that was used last is last. */
  #idle: SandboxWorker[] = [];
  #busy = 0;
  readonly #waiting = new Set<() => void>();
  #usedAt = 0;
  #idleTimer: NodeJS.Timeout | undefined;

  /** Runs a brief throwaway script once no real one is running. */
  async lend<Result>(run: () => Promise<Result>): Promise<Result> {
    while (this.#busy > 0) await sleep(LENDING_POLL_MS, undefined, { ref: false });
    const result = run();
    const end = () => (this.loan = undefined);
    this.loan = result.then(end, end);
    return result;
  }

  /** Starts workers ahead of need, until `count` are idle. */
  warm(heapBytes: number, count = 1): void {
    this.#idle = this.#idle.filter(({ isAlive }) => isAlive);
    const ready = this.#idle.filter((worker) => worker.heapBytes === heapBytes).length + (this.loan ? 1 : 0);
    for (let left = Math.min(count, MAX_WORKERS - this.#busy) - ready; left > 0; left--)
      this.#idle.unshift(new SandboxWorker(heapBytes));
    this.#noteUse();
  }

  /** For when a script is a moment away. Waking a thread takes as long as preparing one does. */
  rouse(): void {
    this.#idle.at(-1)?.outgoing.wake();
  }

  /** Calls `use` with a worker, at once if there is room for one. The returned function gives up the wait. */
  acquire(heapBytes: number, use: (worker: SandboxWorker) => void): () => void {
    const take = () => {
      this.#waiting.delete(take);
      const index = this.#idle.findLastIndex((worker) => worker.isAlive && worker.heapBytes === heapBytes);
      this.#busy++;
      use(index < 0 ? new SandboxWorker(heapBytes) : (this.#idle.splice(index, 1)[0] as SandboxWorker));
    };
    if (this.#busy < MAX_WORKERS) take();
    else this.#waiting.add(take);
    return () => this.#waiting.delete(take);
  }

  /** A worker that did not say it was `done` is ended. */
  release(worker: SandboxWorker, done: Done | undefined): void {
    worker.detach();
    this.#busy--;
    const wasAlive = worker.isAlive;
    worker.grownBytes = done?.isBroken === false ? done.grownBytes : Infinity;
    const isKept = wasAlive && worker.grownBytes <= MAX_KEPT_GROWTH_BYTES;
    if (isKept) this.#idle.push(worker);
    else worker.terminate();
    const [next] = this.#waiting;
    if (next) next();
    // A worker that died may have failed to start, and so would its replacement.
    else if (wasAlive && !isKept) this.warm(worker.heapBytes);
    this.#noteUse();
  }

  #noteUse(): void {
    this.#usedAt = performance.now();
    this.#idleTimer ??= this.#shrinkAfter(IDLE_MS);
  }

  #shrinkAfter(ms: number): NodeJS.Timeout {
    return setTimeout(() => {
      const leftMs = this.#usedAt + IDLE_MS - performance.now();
      this.#idleTimer = leftMs > 0 ? this.#shrinkAfter(leftMs) : undefined;
      if (!this.#idleTimer) this.#shrink();
    }, ms).unref();
  }

  #shrink(): void {
    const workers = this.#idle.splice(0);
    const kept = workers.findLast(({ grownBytes }) => grownBytes === 0);
    for (const worker of workers) if (worker !== kept) worker.terminate();
    if (workers[0]) this.#idle.push(kept ?? new SandboxWorker(workers[0].heapBytes));
  }
}

export const pool = new WorkerPool();
