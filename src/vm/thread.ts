// The host's handle on one worker thread.
import { MessageChannel, Worker } from "node:worker_threads";
import { Channel, channelMemory, Order, type WorkerSetup } from "./channel.ts";

/** The process's first worker compiles the engine. Later ones start from that, with the optimised code it has gathered. */
let engine: WebAssembly.Module | undefined;

export class SandboxWorker {
  readonly heapBytes: number;
  readonly outgoing: Channel;
  readonly incoming: Channel;
  grownBytes = 0;
  isAlive = true;
  #isHeld = false;
  #loss: Error | undefined;
  readonly #thread: Worker;
  #onDeath: ((error: Error) => void) | undefined;

  constructor(heapBytes: number) {
    const { port1, port2: port } = new MessageChannel();
    const setup: WorkerSetup = { port, toWorker: channelMemory(), toHost: channelMemory(), heapBytes, engine };
    const die = (error: Error) => {
      this.isAlive = false;
      this.#loss ??= error;
      this.#onDeath?.(error);
    };
    this.heapBytes = heapBytes;
    this.outgoing = new Channel(setup.toWorker, port1);
    this.incoming = new Channel(setup.toHost, port1);
    this.#thread = new Worker(new URL("./worker.js", import.meta.url), {
      workerData: setup,
      transferList: [port],
      execArgv: [],
      resourceLimits: { stackSizeMb: 48 },
    })
      .on("error", die)
      .on("exit", (code) => die(new Error(`Its worker exited with code ${code}`)))
      .on("exit", () => port1.close())
      .on("message", (message) => {
        // Under `--watch`, Node posts messages of its own.
        if (message instanceof WebAssembly.Module) engine ??= message;
      });
    this.#thread.unref();
  }

  attach(onDeath: (error: Error) => void): void {
    this.#onDeath = onDeath;
    if (this.#loss) onDeath(this.#loss);
  }

  /** Keeps the process alive until `detach`. */
  hold(): void {
    if (!this.#isHeld) this.#thread.ref();
    this.#isHeld = true;
  }

  detach(): void {
    this.#onDeath = undefined;
    if (this.#isHeld) this.#thread.unref();
    this.#isHeld = false;
  }

  tell(order: number): void {
    this.outgoing.order = order;
    this.outgoing.wake();
  }

  terminate(): void {
    this.isAlive = false;
    // Bun cannot end a thread that is in WebAssembly, and would keep the process up for it.
    if (process.versions.bun) this.tell(Order.quit);
    else void this.#thread.terminate();
  }
}
