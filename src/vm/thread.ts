// The host's handle on one worker thread.
import { MessageChannel, type MessagePort, receiveMessageOnPort, Worker } from "node:worker_threads";
import type { Packed } from "./binary/packed.ts";
import {
  type Done,
  type Frame,
  joinFrames,
  MAX_UNREAD,
  Slot,
  SMALL_BYTES,
  type WorkerSetup,
  weightOf,
} from "./channel.ts";
import { AWAKE_MS, Patience } from "./patience.ts";
import type { RunRequest } from "./protocol.ts";

/** The process's first worker compiles the engine. Later ones start from that, with the optimised code it has gathered. */
let engine: WebAssembly.Module | undefined;

/** Calls that start in one tick share work, such as the write of their records. */
const MESSAGES_AT_ONCE = 32;

export interface WorkerUser {
  onMessage(message: ArrayBuffer | Done): void;
  onDeath(error: Error): void;
}

export class SandboxWorker {
  readonly heapBytes: number;
  grownBytes = 0;
  isAlive = true;
  readonly #thread: Worker;
  readonly #port: MessagePort;
  readonly #slots = new Int32Array(new SharedArrayBuffer(16));
  #user: WorkerUser | undefined;
  readonly #patience = new Patience();
  #heardAt = 0;
  #hasScript = false;

  constructor(heapBytes: number) {
    const { port1, port2: port } = new MessageChannel();
    const die = (error: Error) => {
      this.isAlive = false;
      this.#user?.onDeath(error);
    };
    this.heapBytes = heapBytes;
    this.#port = port1.on("message", (message) => {
      this.#heardAt = performance.now();
      this.#receive(message);
      this.drain(MESSAGES_AT_ONCE);
    });
    this.#thread = new Worker(new URL("./worker.js", import.meta.url), {
      workerData: { port, slots: this.#slots, heapBytes, engine } satisfies WorkerSetup,
      transferList: [port],
      execArgv: [],
      resourceLimits: { stackSizeMb: 48 },
    })
      .on("error", die)
      .on("exit", (code) => die(new Error(`Its worker exited with code ${code}`)));
    this.#port.unref();
    this.#thread.unref();
  }

  start(request: RunRequest, user: WorkerUser): void {
    this.#user = user;
    this.#hasScript = true;
    Atomics.store(this.#slots, Slot.stop, 0);
    Atomics.store(this.#slots, Slot.arrivals, 0);
    this.#port.postMessage(request);
    this.#wake();
    this.#thread.ref();
  }

  detach(): void {
    this.#user = undefined;
    this.#thread.unref();
  }

  post(frames: Frame<Packed>[]): void {
    const batch = joinFrames(frames);
    Atomics.add(this.#slots, Slot.arrivals, frames.filter(({ value }) => value.size < SMALL_BYTES).length);
    this.#port.postMessage(batch, [batch]);
    this.#wake();
    // After a lone, quick reply, the VM is usually all that there is to wait for.
    if (frames.length > 1 || performance.now() - this.#heardAt > AWAKE_MS) return;
    this.#patience.stayAwake(() => Atomics.load(this.#slots, Slot.unread) > 0);
  }

  interrupt(): void {
    Atomics.store(this.#slots, Slot.stop, 1);
    this.#wake();
  }

  /** Takes what the worker has written without waiting for the event loop. */
  drain(most = Infinity): void {
    for (let left = most; left > 0; left--) {
      const next = receiveMessageOnPort(this.#port);
      if (!next) break;
      this.#receive(next.message);
    }
  }

  terminate(): void {
    this.isAlive = false;
    // Bun cannot end a thread that is in WebAssembly, and would keep the process up for it. It is ended once it is done.
    if (process.versions.bun && this.#hasScript) this.interrupt();
    else void this.#thread.terminate();
  }

  #wake(): void {
    Atomics.add(this.#slots, Slot.news, 1);
    Atomics.notify(this.#slots, Slot.news);
  }

  #receive(message: ArrayBuffer | Done | WebAssembly.Module): void {
    if (message instanceof WebAssembly.Module) {
      engine ??= message;
      return;
    }
    if (!(message instanceof ArrayBuffer)) {
      this.#hasScript = false;
      if (!this.isAlive) this.terminate();
    } else if (Atomics.sub(this.#slots, Slot.unread, weightOf(message)) > MAX_UNREAD)
      Atomics.notify(this.#slots, Slot.unread);
    this.#user?.onMessage(message);
  }
}
