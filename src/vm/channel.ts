// One direction between the host's thread and a worker. Small frames lie in a ring of shared memory, which costs a tenth
// of a posted message. The others go through a port. Both are read without an event loop, and outlive a dead worker.
import { type MessagePort, receiveMessageOnPort } from "node:worker_threads";
import { inSlices } from "../base/slices.ts";
import { copyPacked, type Packed, piecesOf } from "./binary/packed.ts";

const RING_BYTES = 256 * 1024;
const SMALL_BYTES = 16 * 1024;
const PIECE_BYTES = 2 ** 20;
/** A frame in the ring starts with its number, id, kind and length, and is padded to a multiple of this. */
const HEADER_BYTES = 16;
/** What a frame weighs beside its bytes. */
const FRAME_WEIGHT = 4096;

/** `news` grows whenever the reader should look up. `written` and `read` count the ring's bytes. */
const Slot = {
  news: 0,
  isAsleep: 1,
  sent: 2,
  written: 3,
  read: 4,
  inRing: 5,
  weight: 6,
  order: 7,
  isWaking: 8,
} as const;
const SLOTS_BYTES = 64;

/** What the host wants of a worker: to go on, to stop its script, or to end as well. */
export const Order = { run: 0, stop: 1, quit: 2 } as const;

export interface WorkerSetup {
  port: MessagePort;
  toWorker: SharedArrayBuffer;
  toHost: SharedArrayBuffer;
  heapBytes: number;
  engine: WebAssembly.Module | undefined;
}

export interface Frame {
  id: number;
  kind: number;
  /** Valid until the next frame is taken. */
  bytes: Uint8Array;
}

const padded = (length: number): number => (HEADER_BYTES + length + HEADER_BYTES - 1) & -HEADER_BYTES;

/** The ring has room after its end, so that no frame wraps. */
export const channelMemory = (): SharedArrayBuffer => new SharedArrayBuffer(SLOTS_BYTES + RING_BYTES + SMALL_BYTES);

export class Channel {
  readonly #slots: Int32Array;
  readonly #bytes: Buffer;
  readonly #words: Int32Array;
  readonly #port: MessagePort;
  #taken = 0;
  /** Where the frame that was taken last ends. */
  #readUpTo = 0;

  constructor(memory: SharedArrayBuffer, port: MessagePort) {
    this.#slots = new Int32Array(memory, 0, SLOTS_BYTES / 4);
    this.#bytes = Buffer.from(memory, SLOTS_BYTES);
    this.#words = new Int32Array(memory, SLOTS_BYTES);
    this.#port = port;
  }

  /** Read this before looking for frames, and sleep on it if there are none. */
  get news(): number {
    return Atomics.load(this.#slots, Slot.news);
  }

  get smallFrames(): number {
    return Atomics.load(this.#slots, Slot.inRing);
  }

  /** Of the frames that have yet to be taken. */
  get weight(): number {
    return Atomics.load(this.#slots, Slot.weight);
  }

  /** Whether the writer has yet to come back from waking the reader, which may then have taken its core. */
  get isWaking(): boolean {
    return Atomics.load(this.#slots, Slot.isWaking) === 1;
  }

  get order(): number {
    return Atomics.load(this.#slots, Slot.order);
  }

  set order(order: number) {
    Atomics.store(this.#slots, Slot.order, order);
  }

  /** A reader that sleeps finds it after `wake`. */
  send(id: number, kind: number, value: Packed): void {
    const slots = this.#slots;
    const size = padded(value.size);
    const written = Atomics.load(slots, Slot.written);
    if (size <= SMALL_BYTES && ((written - Atomics.load(slots, Slot.read)) | 0) + size <= RING_BYTES) {
      const at = written & (RING_BYTES - 1);
      const words = this.#words;
      words[at >> 2] = Atomics.load(slots, Slot.sent);
      words[(at >> 2) + 1] = id;
      words[(at >> 2) + 2] = kind;
      words[(at >> 2) + 3] = value.size;
      copyPacked(value, this.#bytes, at + HEADER_BYTES);
      Atomics.add(slots, Slot.written, size);
      Atomics.add(slots, Slot.inRing, 1);
      this.#count(value.size);
    } else {
      const bytes = Buffer.allocUnsafeSlow(value.size);
      copyPacked(value, bytes, 0);
      this.#post({ id, kind, bytes });
    }
  }

  /** For a value that would hold the thread. It takes its place in the order when it is whole, if it is still wanted. */
  async sendInSlices(id: number, kind: number, value: Packed, isWanted: () => boolean): Promise<void> {
    const bytes = Buffer.allocUnsafeSlow(value.size);
    let at = 0;
    await inSlices(piecesOf(value, PIECE_BYTES), (piece) => (at = copyPacked(piece, bytes, at)));
    if (isWanted()) this.#post({ id, kind, bytes });
  }

  #post(frame: Frame): void {
    const { buffer, length } = frame.bytes;
    this.#port.postMessage(frame, [buffer as ArrayBuffer]);
    this.#count(length);
  }

  #count(bytes: number): void {
    Atomics.add(this.#slots, Slot.weight, FRAME_WEIGHT + bytes);
    Atomics.add(this.#slots, Slot.sent, 1);
  }

  /** The next frame, in the order of sending. */
  take(): Frame | undefined {
    const slots = this.#slots;
    const words = this.#words;
    Atomics.store(slots, Slot.read, this.#readUpTo);
    if (this.#taken === Atomics.load(slots, Slot.sent)) return undefined;
    const at = this.#readUpTo & (RING_BYTES - 1);
    let frame: Frame;
    if (this.#readUpTo !== Atomics.load(slots, Slot.written) && words[at >> 2] === this.#taken) {
      const length = words[(at >> 2) + 3] as number;
      const bytes = new Uint8Array(words.buffer, SLOTS_BYTES + at + HEADER_BYTES, length);
      frame = { id: words[(at >> 2) + 1] as number, kind: words[(at >> 2) + 2] as number, bytes };
      this.#readUpTo = (this.#readUpTo + padded(length)) | 0;
      Atomics.sub(slots, Slot.inRing, 1);
    } else frame = receiveMessageOnPort(this.#port)?.message;
    this.#taken = (this.#taken + 1) | 0;
    Atomics.sub(slots, Slot.weight, FRAME_WEIGHT + frame.bytes.length);
    return frame;
  }

  wake(): void {
    Atomics.add(this.#slots, Slot.news, 1);
    // Notifying takes a lock that the whole process shares.
    if (!Atomics.exchange(this.#slots, Slot.isAsleep, 0)) return;
    Atomics.store(this.#slots, Slot.isWaking, 1);
    Atomics.notify(this.#slots, Slot.news);
    Atomics.store(this.#slots, Slot.isWaking, 0);
  }

  /** Blocks until there is news, or for `ms`. */
  sleep(news: number, ms: number): void {
    Atomics.store(this.#slots, Slot.isAsleep, 1);
    Atomics.wait(this.#slots, Slot.news, news, ms);
  }

  /** Settles once there is news. `undefined` means that there is some already. */
  nextNews(news: number): Promise<unknown> | undefined {
    Atomics.store(this.#slots, Slot.isAsleep, 1);
    const { async, value } = Atomics.waitAsync(this.#slots, Slot.news, news);
    return async ? value : undefined;
  }
}
