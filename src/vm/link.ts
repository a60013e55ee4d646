// The host's end of one run: gets a worker, carries messages both ways, and takes the worker back however the run ends.
import { pack } from "./binary/pack.ts";
import type { Packed } from "./binary/packed.ts";
import { Reader } from "./binary/unpack.ts";
import type { Done, Frame } from "./channel.ts";
import { pool } from "./pool.ts";
import { type GuestMessage, ReplyKind, type RunSettings } from "./protocol.ts";
import type { Reply } from "./reply.ts";
import type { SandboxWorker } from "./thread.ts";

/** A VM notices an interrupt within microseconds, unless it is in one long native operation. Then its thread is ended. */
const STOP_GRACE_MS = 100;
/** The VM works on these while the host makes the next. */
const REPLIES_PER_MESSAGE = 64;
/** A large message is read over several turns of the event loop. */
const MEMBERS_PER_TURN = 30_000;

export interface LinkListener {
  onMessage(message: GuestMessage): void;
  /** Called once, last. `error` is why the worker was lost. */
  onClose(heapWasFull: boolean, error?: unknown): void;
}

export class Link {
  readonly #listener: LinkListener;
  /** The replies of this turn of the event loop, which go as one message. */
  readonly #outbox: Frame<Packed>[] = [];
  readonly #inbox: (ArrayBuffer | Done)[] = [];
  /** Of the first message in the inbox. */
  #reader: Reader | undefined;
  #worker: SandboxWorker | undefined;
  #stopWaiting: (() => void) | undefined;
  #grace: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(listener: LinkListener) {
    this.#listener = listener;
  }

  start(code: string, settings: RunSettings, heapBytes: number): void {
    this.#stopWaiting = pool.acquire(heapBytes, (worker) => {
      this.#worker = worker;
      worker.start(
        { code, settings: JSON.stringify(settings) },
        { onMessage: (message) => this.#receive(message), onDeath: (error) => this.#giveUp(error) },
      );
    });
  }

  reply(id: number, { kind, value, failure }: Reply): void {
    if (this.#outbox.length === 0) setImmediate(this.#flush);
    if (failure) this.#outbox.push({ id, kind: ReplyKind.failure, value: pack(failure) });
    if (this.#outbox.push({ id, kind, value }) >= REPLIES_PER_MESSAGE) this.#flush();
  }

  readonly #flush = (): void => {
    if (!this.#isClosed && this.#outbox.length > 0) this.#worker?.post(this.#outbox.splice(0));
  };

  /** Interrupts the VM. What it had already sent still arrives. */
  stop(): void {
    if (this.#isClosed) return;
    this.#stopWaiting?.();
    this.#worker?.interrupt();
    this.#grace ??= setTimeout(() => this.#giveUp(), this.#worker ? STOP_GRACE_MS : 0);
  }

  #receive(message: ArrayBuffer | Done): void {
    if (this.#inbox.push(message) === 1) this.#read(MEMBERS_PER_TURN);
  }

  #read(members: number): void {
    try {
      for (let message = this.#inbox[0]; message && !this.#isClosed; message = this.#inbox[0]) {
        const bytes = message instanceof ArrayBuffer ? message : message.last;
        const reader = bytes && (this.#reader ?? new Reader(new Uint8Array(bytes)));
        this.#reader = reader?.readSome(members) ? undefined : reader;
        if (this.#reader) return void setImmediate(() => this.#read(MEMBERS_PER_TURN));
        this.#inbox.shift();
        if (reader) this.#listener.onMessage(reader.value as GuestMessage);
        if (!(message instanceof ArrayBuffer)) this.#close(message);
      }
    } catch (error) {
      this.#close(undefined, error);
    }
  }

  /** The worker is dead or stuck. What it wrote before that still counts. */
  #giveUp(error?: Error): void {
    this.#worker?.drain();
    this.#read(Infinity);
    this.#close(undefined, error);
  }

  #close(done: Done | undefined, error?: unknown): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    clearTimeout(this.#grace);
    if (this.#worker) pool.release(this.#worker, done);
    this.#listener.onClose(!!done?.heapWasFull, error);
  }
}
