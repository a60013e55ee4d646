// The link between the host's thread and one worker: a ring of shared memory for each direction. A ring is bounded, so
// it pushes back; it needs no event loop, so a worker inside the VM can use it; and what was written outlives the worker.

import { availableParallelism } from "node:os";
import { copyPacked, type Packed } from "./binary/packed.ts";

const RING_BYTES = 1024 * 1024;
/** A frame starts with its length, id and kind. Frames are padded to this size, so that a header never wraps. */
const HEADER_BYTES = 16;

/** The shared counters of one side. `news` grows whenever the other side has done something that this one may wait for. */
const Slot = { news: 0, written: 1, read: 2, wantsRoom: 3, stop: 4, isAsleep: 5, frames: 6 } as const;
const SLOT_BYTES = 64;

/** The next frame often comes sooner than a sleeping thread wakes, so each side stays up for it if it has its own core. */
const STAY_UP_MS = availableParallelism() > 1 ? 0.5 : 0;
/** A side that leaves a frame unread for this long is busy, or is waiting for the very core that the other stays up on. */
const PICK_UP_MS = Math.min(STAY_UP_MS, 0.05);

export interface Frame {
  id: number;
  kind: number;
  /** Valid until the next read. */
  bytes: Uint8Array;
}

interface Outgoing {
  id: number;
  kind: number;
  value: Packed;
  /** -1 until the header is out. */
  sent: number;
}

const padded = (bytes: number): number => (bytes + HEADER_BYTES - 1) & -HEADER_BYTES;

class Side {
  readonly slots: Int32Array;
  readonly bytes: Buffer;
  readonly words: Int32Array;

  constructor(memory: SharedArrayBuffer, index: number) {
    const start = index * (SLOT_BYTES + RING_BYTES);
    this.slots = new Int32Array(memory, start, SLOT_BYTES / 4);
    this.bytes = Buffer.from(memory, start + SLOT_BYTES, RING_BYTES);
    this.words = new Int32Array(memory, start + SLOT_BYTES, RING_BYTES / 4);
  }

  /** Bytes that this side has written and the other has not read. */
  get unread(): number {
    return (Atomics.load(this.slots, Slot.written) - Atomics.load(this.slots, Slot.read)) | 0;
  }

  positionOf(slot: number): number {
    return Atomics.load(this.slots, slot) & (RING_BYTES - 1);
  }

  wake(): void {
    Atomics.add(this.slots, Slot.news, 1);
    // Notifying takes a lock that the whole process shares.
    if (Atomics.exchange(this.slots, Slot.isAsleep, 0)) Atomics.notify(this.slots, Slot.news);
  }
}

export const createChannelMemory = (): SharedArrayBuffer => new SharedArrayBuffer(2 * (SLOT_BYTES + RING_BYTES));

export class ChannelEnd {
  readonly #own: Side;
  readonly #peer: Side;
  #outgoing: Outgoing[] = [];
  #incoming: (Frame & { received: number }) | undefined;
  /** Reused for every frame, since fresh pages cost more than the copy does. */
  #buffer = new Uint8Array(4096);

  constructor(memory: SharedArrayBuffer, side: "host" | "worker") {
    this.#own = new Side(memory, side === "host" ? 0 : 1);
    this.#peer = new Side(memory, side === "host" ? 1 : 0);
  }

  /** Read this before looking for work, and wait on it if there is none. */
  get news(): number {
    return Atomics.load(this.#own.slots, Slot.news);
  }

  get isStopRequested(): boolean {
    return Atomics.load(this.#own.slots, Slot.stop) !== 0;
  }

  /** How many whole frames are there to be read. */
  get arrivals(): number {
    return Atomics.load(this.#peer.slots, Slot.frames);
  }

  /** Whether a frame is still waiting for room. */
  get isBehind(): boolean {
    return this.#outgoing.length > 0;
  }

  requestStop(stop: boolean): void {
    Atomics.store(this.#peer.slots, Slot.stop, stop ? 1 : 0);
    if (stop) this.#peer.wake();
  }

  wakeSelf(): void {
    this.#own.wake();
  }

  /** How long to look for news before going to sleep. */
  get stayUpMs(): number {
    return this.#own.unread > 0 ? PICK_UP_MS : STAY_UP_MS;
  }

  /** Blocks until there is news, or for `ms`. */
  wait(news: number, ms: number, awakeMs = ms): void {
    const startMs = performance.now();
    while (this.news === news && performance.now() - startMs < Math.min(awakeMs, this.stayUpMs));
    if (this.news !== news) return;
    Atomics.store(this.#own.slots, Slot.isAsleep, 1);
    Atomics.wait(this.#own.slots, Slot.news, news, ms);
  }

  /** `undefined` if there is news already. */
  waitAsync(news: number): Promise<unknown> | undefined {
    Atomics.store(this.#own.slots, Slot.isAsleep, 1);
    const { async, value } = Atomics.waitAsync(this.#own.slots, Slot.news, news);
    return async ? value : undefined;
  }

  /** Queues a frame for `flush`. */
  write(id: number, kind: number, value: Packed): void {
    this.#outgoing.push({ id, kind, value, sent: -1 });
  }

  /** Writes as much as fits, and returns whether that was anything. */
  flush(): boolean {
    const own = this.#own;
    let wrote = false;
    for (let frame = this.#outgoing[0]; frame; frame = this.#outgoing[0]) {
      if (own.unread === RING_BYTES) {
        Atomics.store(own.slots, Slot.wantsRoom, 1);
        if (own.unread === RING_BYTES) break;
      }
      this.#writeSome(frame);
      wrote = true;
      if (frame.sent < frame.value.size) continue;
      this.#outgoing.shift();
      Atomics.add(own.slots, Slot.frames, 1);
    }
    if (wrote) this.#peer.wake();
    return wrote;
  }

  /** The next whole frame, if there is one. */
  read(): Frame | undefined {
    const peer = this.#peer;
    while (peer.unread > 0) {
      const frame = this.#readSome();
      if (Atomics.exchange(peer.slots, Slot.wantsRoom, 0)) peer.wake();
      if (frame.received < frame.bytes.length) continue;
      this.#incoming = undefined;
      Atomics.sub(peer.slots, Slot.frames, 1);
      return frame;
    }
    return undefined;
  }

  #writeSome(frame: Outgoing): void {
    const own = this.#own;
    const at = own.positionOf(Slot.written);
    const length = frame.value.size;
    let size = HEADER_BYTES;
    if (frame.sent < 0) {
      own.words[at >> 2] = length;
      own.words[(at >> 2) + 1] = frame.id;
      own.words[(at >> 2) + 2] = frame.kind;
      frame.sent = 0;
    } else {
      size = Math.min(padded(length - frame.sent), RING_BYTES - own.unread, RING_BYTES - at);
      copyPacked(frame.value, frame.sent, frame.sent + size, own.bytes, at);
      frame.sent += size;
    }
    Atomics.add(own.slots, Slot.written, size);
  }

  #readSome(): Frame & { received: number } {
    const peer = this.#peer;
    const at = peer.positionOf(Slot.read);
    let frame = this.#incoming;
    let size = HEADER_BYTES;
    if (frame) {
      const left = frame.bytes.length - frame.received;
      size = Math.min(padded(left), peer.unread, RING_BYTES - at);
      frame.bytes.set(
        new Uint8Array(peer.bytes.buffer, peer.bytes.byteOffset + at, Math.min(size, left)),
        frame.received,
      );
      frame.received += size;
    } else {
      const length = peer.words[at >> 2] as number;
      if (length > this.#buffer.length) this.#buffer = new Uint8Array(length + (length >> 2));
      const bytes = this.#buffer.subarray(0, length);
      frame = {
        id: peer.words[(at >> 2) + 1] as number,
        kind: peer.words[(at >> 2) + 2] as number,
        bytes,
        received: 0,
      };
      this.#incoming = frame;
    }
    Atomics.add(peer.slots, Slot.read, size);
    return frame;
  }
}
