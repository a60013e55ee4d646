// The host's end of one run: gets a worker, carries messages both ways, and takes the worker back however the run ends.
// A run begins in three steps, so that the VM and the host each work while the other does: settings, script, listener.
import { pack } from "./binary/pack.ts";
import type { Packed } from "./binary/packed.ts";
import { Reader } from "./binary/unpack.ts";
import { Order } from "./channel.ts";
import { Patience } from "./patience.ts";
import { pool } from "./pool.ts";
import {
  type Done,
  doneFrom,
  EDGE_ID,
  type GuestMessage,
  ReplyKind,
  type Runnable,
  type RunSettings,
  SCRIPT_ID,
} from "./protocol.ts";
import type { Reply } from "./reply.ts";
import type { SandboxWorker } from "./thread.ts";

/** A VM notices an interrupt within microseconds, unless it is in one long native operation. Then its thread is ended. */
const STOP_GRACE_MS = 100;
/** The event loop gets a turn after this many messages, members of a large one, or milliseconds of quick calls. */
const [MESSAGES_PER_TURN, MEMBERS_PER_TURN, MAX_TURN_MS] = [32, 30_000, 4];
/** A larger reply is copied over several turns. */
const LARGE_BYTES = 8 * 2 ** 20;
/** After a slower call, staying awake for the next would save too small a share of its time. */
const QUICK_CALL_MS = 1.5;

export interface LinkListener {
  /** One that `isLarge` has so many members that it took several turns to read. */
  onMessage(message: GuestMessage, isLarge: boolean): void;
  /** Called once, last. `error` is why the worker was lost. */
  onClose(heapWasFull: boolean, error?: unknown): void;
}

export class Link {
  #listener: LinkListener | undefined;
  /** The frames that begin the run, until there is a worker for them. */
  readonly #opening: [id: number, value: Packed][] = [];
  readonly #patience = new Patience();
  #worker: SandboxWorker | undefined;
  /** A message that is read over several turns. */
  #unfinished: Reader | undefined;
  #turn: NodeJS.Immediate | undefined;
  /** Since when `#awaitNext` has kept the event loop from a turn. */
  #heldSince: number | undefined;
  #heardAt = 0;
  #isAsleep = false;
  readonly #stopWaiting: () => void;
  #grace: NodeJS.Timeout | undefined;
  #isClosed = false;

  constructor(settings: RunSettings, heapBytes: number) {
    this.#opening.push([EDGE_ID, pack(settings)]);
    this.#stopWaiting = pool.acquire(heapBytes, (worker) => {
      this.#worker = worker;
      worker.outgoing.order = Order.run;
      this.#begin();
    });
  }

  /** Until there is a listener, nothing that the script does gets out of the VM. */
  start({ code, mayStore, usesTimers }: Runnable): void {
    this.#opening.push([SCRIPT_ID, pack({ code, mayStore, usesTimers })]);
    this.#begin();
  }

  listen(listener: LinkListener): void {
    this.#listener = listener;
    this.#begin();
  }

  /** In place of `listen`, for a script that is not to run after all. Settles when the worker is free. */
  discard(): Promise<unknown> {
    this.stop();
    return new Promise((onClose) => this.listen({ onMessage() {}, onClose }));
  }

  /** The worker is woken once for all the replies of this turn, or at once if it is waiting for no other. */
  reply(id: number, { kind, value, failure }: Reply, isLast: boolean): void {
    const worker = this.#worker;
    if (!worker || this.#isClosed) return;
    if (failure) worker.outgoing.send(id, ReplyKind.failure, pack(failure));
    if (value.size > LARGE_BYTES) return void this.#replyInSlices(worker, id, kind, value);
    worker.outgoing.send(id, kind, value);
    if (isLast) worker.outgoing.wake();
    if (isLast && performance.now() - this.#heardAt < QUICK_CALL_MS) this.#awaitNext(worker);
    else if (!isLast || !this.#isAsleep) this.#askForTurn();
  }

  /** Interrupts the VM. What it had already sent still arrives. */
  stop(): void {
    if (this.#isClosed) return;
    this.#stopWaiting();
    this.#worker?.tell(Order.stop);
    this.#grace ??= setTimeout(() => this.#giveUp(), this.#worker ? STOP_GRACE_MS : 0);
  }

  async #replyInSlices({ outgoing }: SandboxWorker, id: number, kind: ReplyKind, value: Packed): Promise<void> {
    await outgoing.sendInSlices(id, kind, value, () => !this.#isClosed).catch((error) => this.#giveUp(error));
    this.#askForTurn();
  }

  #begin(): void {
    const worker = this.#worker;
    if (!worker) return;
    for (const [id, value] of this.#opening.splice(0)) worker.outgoing.send(id, 0, value);
    worker.outgoing.wake();
    if (!this.#listener) return;
    worker.attach((error) => this.#giveUp(error));
    queueMicrotask(() => this.#awaitNext(worker));
  }

  /** For when the VM is all there is to wait for, and its next message is mostly a moment away. */
  #awaitNext({ incoming, outgoing }: SandboxWorker): void {
    const { news } = incoming;
    const now = performance.now();
    this.#askForTurn();
    this.#heldSince ??= now;
    if (this.#isClosed || now - this.#heldSince > MAX_TURN_MS) return;
    if (incoming.weight === 0) this.#patience.stayAwake(incoming, outgoing, news);
    this.#read(MESSAGES_PER_TURN, MEMBERS_PER_TURN);
  }

  #askForTurn(): void {
    this.#turn ??= setImmediate(this.#takeTurn);
  }

  readonly #takeTurn = (): void => {
    const worker = this.#worker;
    this.#turn = undefined;
    if (!worker || this.#isClosed) return;
    const { news } = worker.incoming;
    this.#heldSince = undefined;
    if (worker.outgoing.weight !== 0) worker.outgoing.wake();
    const isAllRead = this.#read(MESSAGES_PER_TURN, MEMBERS_PER_TURN);
    if (this.#isClosed || (isAllRead && this.#isAsleep)) return;
    const woken = isAllRead && worker.incoming.nextNews(news);
    if (woken) {
      this.#isAsleep = true;
      worker.hold();
      void woken.then(this.#wakeUp);
    } else this.#askForTurn();
  };

  readonly #wakeUp = (): void => {
    this.#isAsleep = false;
    if (!this.#turn) this.#takeTurn();
  };

  /** Returns whether it read all that there was. */
  #read(messages: number, members: number): boolean {
    try {
      for (let left = messages; left > 0 && !this.#isClosed; left--) {
        const frame = this.#unfinished ? undefined : this.#worker?.incoming.take();
        if (frame?.id === EDGE_ID) {
          this.#close(doneFrom(frame.kind));
          break;
        }
        const reader = frame ? new Reader(frame.bytes) : this.#unfinished;
        if (!reader) return true;
        this.#unfinished = reader.readSome(members) ? undefined : reader;
        if (this.#unfinished) break;
        this.#heardAt = performance.now();
        this.#patience.heard();
        this.#listener?.onMessage(reader.value as GuestMessage, !frame);
      }
    } catch (error) {
      this.#close(undefined, error);
    }
    return false;
  }

  /** The worker is dead or stuck. What it wrote before that still counts. */
  #giveUp(error?: Error): void {
    this.#read(Infinity, Infinity);
    this.#close(undefined, error);
  }

  #close(done: Done | undefined, error?: unknown): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    clearTimeout(this.#grace);
    if (this.#isAsleep) this.#worker?.incoming.wake();
    if (this.#worker) pool.release(this.#worker, done);
    this.#listener?.onClose(!!done?.heapWasFull, error);
  }
}
