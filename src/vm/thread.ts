// The host's handle on one worker thread.
import { Worker } from "node:worker_threads";
import { ChannelEnd, createChannelMemory } from "./channel.ts";

/** The process's first worker compiles the engine. Later ones start from that, with the optimised code it has gathered. */
let engine: WebAssembly.Module | undefined;

export interface WorkerSetup {
  memory: SharedArrayBuffer;
  heapBytes: number;
  engine: WebAssembly.Module | undefined;
}

export class SandboxWorker {
  readonly heapBytes: number;
  readonly channel: ChannelEnd;
  grownBytes = 0;
  isAlive = true;
  readonly #thread: Worker;
  #onDeath: ((error: Error) => void) | undefined;

  constructor(heapBytes: number) {
    const workerData: WorkerSetup = { memory: createChannelMemory(), heapBytes, engine };
    const die = (error: Error) => {
      this.isAlive = false;
      this.#onDeath?.(error);
    };
    this.heapBytes = heapBytes;
    this.channel = new ChannelEnd(workerData.memory, "host");
    this.#thread = new Worker(new URL("./worker.js", import.meta.url), {
      workerData,
      execArgv: [],
      resourceLimits: { stackSizeMb: 16 },
    })
      .on("error", die)
      .on("exit", (code) => die(new Error(`Its worker exited with code ${code}`)))
      .on("message", (message) => {
        // Under `--watch`, Node posts messages of its own.
        if (message instanceof WebAssembly.Module) engine ??= message;
      });
    this.#thread.unref();
  }

  attach(onDeath: (error: Error) => void): void {
    this.#onDeath = onDeath;
    this.channel.requestStop(false);
    this.#thread.ref();
  }

  detach(): void {
    this.#onDeath = undefined;
    // One that is being ended keeps the process up for whoever awaits that.
    if (this.isAlive) this.#thread.unref();
  }

  async terminate(): Promise<void> {
    this.isAlive = false;
    await this.#thread.terminate();
  }
}
