// The host's end of one run: gets a worker, carries messages both ways, and takes the worker back however the run ends.
import { pack } from "./binary/pack.ts";
import { unpack } from "./binary/unpack.ts";
import type { WorkerPool } from "./pool.ts";
import { type Done, FrameId, type GuestMessage, type RunRequest } from "./protocol.ts";
import type { Reply } from "./reply.ts";
import type { SandboxWorker } from "./thread.ts";

/** A VM notices an interrupt within microseconds, unless it is in one long native operation. Then its thread is ended. */
const STOP_GRACE_MS = 100;
/** The event loop gets a turn after this many messages, whatever the VM does. */
const MESSAGES_PER_TURN = 32;
const MAX_TURN_MS = 2;
const BRIEF_WAIT_MS = 1;

export interface LinkListener {
  onMessage(message: GuestMessage): void;
  /** Called once, last. `error` is why the worker was lost. */
  onClose(heapWasFull: boolean, error?: Error): void;
}

export class Link {
  readonly #pool: WorkerPool;
  readonly #listener: LinkListener;
  #worker: SandboxWorker | undefined;
  #stopWaiting: (() => void) | undefined;
  #activeAt = 0;
  /** Since when `expectNext` has kept the event loop from a turn. */
  #heldSince: number | undefined;
  #turn: NodeJS.Immediate | undefined;
  #isAsleep = false;
  #grace: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(pool: WorkerPool, listener: LinkListener) {
    this.#pool = pool;
    this.#listener = listener;
  }

  start(request: RunRequest, heapBytes: number): void {
    this.#stopWaiting = this.#pool.acquire(heapBytes, (worker) => {
      this.#worker = worker;
      worker.attach((error) => this.#giveUp(error));
      this.reply(FrameId.run, { kind: 0, value: pack(request) });
      worker.channel.flush();
    });
  }

  reply(id: number, { kind, value }: Reply): void {
    if (this.#isClosed) return;
    this.#worker?.channel.write(id, kind, value);
    this.#turn ??= setImmediate(this.#takeTurn);
  }

  /**
   * Says that the VM is all there is to wait for. Its next message is mostly a moment away, and waiting for it here
   * costs less than being woken through the event loop. The loop still gets a turn every few milliseconds.
   */
  expectNext(): void {
    const channel = this.#worker?.channel;
    if (!channel || this.#isClosed || this.#pool.runningScripts > 1) return;
    const { news } = channel;
    channel.flush();
    const now = performance.now();
    this.#heldSince ??= now;
    if (now - this.#heldSince > MAX_TURN_MS) return;
    if (this.#read(MESSAGES_PER_TURN) === 0) {
      channel.wait(news, BRIEF_WAIT_MS);
      this.#read(MESSAGES_PER_TURN);
    }
    this.#activeAt = performance.now();
  }

  /** Interrupts the VM. What it had already sent still arrives. */
  stop(): void {
    if (this.#isClosed) return;
    this.#stopWaiting?.();
    this.#worker?.channel.requestStop(true);
    this.#grace ??= setTimeout(() => this.#giveUp(), this.#worker ? STOP_GRACE_MS : 0);
  }

  readonly #takeTurn = (): void => {
    this.#turn = undefined;
    const channel = this.#worker?.channel;
    if (!channel || this.#isClosed) return;
    const { news } = channel;
    channel.flush();
    const frames = this.#read(MESSAGES_PER_TURN);
    if (this.#isClosed) return;
    const now = performance.now();
    this.#heldSince = undefined;
    if (frames > 0) this.#activeAt = now;
    if (frames === MESSAGES_PER_TURN || now - this.#activeAt < channel.stayUpMs)
      this.#turn ??= setImmediate(this.#takeTurn);
    else if (!this.#isAsleep) {
      const woken = channel.waitAsync(news);
      this.#isAsleep = woken !== undefined;
      if (woken) void woken.then(this.#wakeUp);
      else this.#turn ??= setImmediate(this.#takeTurn);
    }
  };

  readonly #wakeUp = (): void => {
    this.#isAsleep = false;
    if (!this.#turn) this.#takeTurn();
  };

  #read(most: number): number {
    const worker = this.#worker;
    let frames = 0;
    try {
      for (; worker && frames < most && !this.#isClosed; frames++) {
        const frame = worker.channel.read();
        if (!frame) break;
        const message = unpack(frame.bytes);
        if (frame.id !== FrameId.done) this.#listener.onMessage(message as GuestMessage);
        else {
          const { grownBytes, heapWasFull, isBroken } = message as Done;
          worker.grownBytes = grownBytes;
          this.#close(!isBroken && !worker.channel.isBehind, heapWasFull);
        }
      }
    } catch (error) {
      this.#close(false, false, error as Error);
    }
    return frames;
  }

  /** The worker is dead or stuck. What it wrote before that still counts. */
  #giveUp(error?: Error): void {
    this.#read(Infinity);
    this.#close(false, false, error);
  }

  #close(isReusable: boolean, heapWasFull: boolean, error?: Error): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    clearImmediate(this.#turn);
    clearTimeout(this.#grace);
    if (this.#isAsleep) this.#worker?.channel.wakeSelf();
    if (this.#worker) this.#pool.release(this.#worker, isReusable);
    this.#listener.onClose(heapWasFull, error);
  }
}
