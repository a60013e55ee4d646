// Owns the worker threads. A script takes a warm worker and gives it back; one that died or grew large is replaced.
// Only a worker that is running a script keeps the process alive.
import type { Done } from "./channel.ts";
import { SandboxWorker } from "./thread.ts";

const MAX_WORKERS = 32;
/** WebAssembly memory never shrinks, so a worker that grew past this is ended to give it back. */
const MAX_KEPT_GROWTH_BYTES = 64 * 2 ** 20;
/** After this long without a script, the pool shrinks to one small worker. */
const IDLE_MS = 5000;

export class WorkerPool {
  #idle: SandboxWorker[] = [];
  readonly #busy = new Set<SandboxWorker>();
  readonly #waiting = new Set<() => void>();
  #idleTimer: NodeJS.Timeout | undefined;

  /** Starts workers ahead of need, until `count` are idle. */
  warm(heapBytes: number, count = 1): void {
    this.#idle = this.#idle.filter(
      (worker) => (worker.isAlive && worker.heapBytes === heapBytes) || void worker.terminate(),
    );
    while (this.#idle.length < Math.min(count, MAX_WORKERS - this.#busy.size)) {
      this.#idle.unshift(new SandboxWorker(heapBytes));
    }
    this.#idleTimer ??= setTimeout(() => this.#shrink(), IDLE_MS).unref();
    this.#idleTimer.refresh();
  }

  /** Calls `use` with a worker, at once if there is room for one. The returned function gives up the wait. */
  acquire(heapBytes: number, use: (worker: SandboxWorker) => void): () => void {
    const take = () => {
      this.#waiting.delete(take);
      this.warm(heapBytes);
      const worker = this.#idle.pop() as SandboxWorker;
      this.#busy.add(worker);
      use(worker);
    };
    if (this.#busy.size < MAX_WORKERS) take();
    else this.#waiting.add(take);
    return () => this.#waiting.delete(take);
  }

  /** A worker that did not say it was `done` is ended. */
  release(worker: SandboxWorker, done: Done | undefined): void {
    worker.detach();
    if (!this.#busy.delete(worker)) return;
    const wasAlive = worker.isAlive;
    worker.grownBytes = done?.isBroken === false ? done.grownBytes : Infinity;
    if (wasAlive && worker.grownBytes <= MAX_KEPT_GROWTH_BYTES) this.#idle.push(worker);
    else void worker.terminate();
    const [next] = this.#waiting;
    if (next) next();
    // A worker that died may have failed to start, and so would its replacement.
    else if (wasAlive) this.warm(worker.heapBytes);
  }

  /** Ends every worker. Scripts that are running fail, and a later script starts a new worker. */
  async close(): Promise<void> {
    const workers = [...this.#idle.splice(0), ...this.#busy];
    this.#busy.clear();
    clearTimeout(this.#idleTimer);
    this.#idleTimer = undefined;
    for (const take of [...this.#waiting]) take();
    await Promise.all(workers.map((worker) => worker.terminate()));
  }

  #shrink(): void {
    const workers = this.#idle.splice(0);
    const kept = workers.findLast(({ grownBytes }) => grownBytes === 0);
    for (const worker of workers) if (worker !== kept) void worker.terminate();
    if (workers[0]) this.#idle.push(kept ?? new SandboxWorker(workers[0].heapBytes));
  }
}
