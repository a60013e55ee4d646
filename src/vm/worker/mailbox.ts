// The worker's end of the channel. It blocks rather than yields, because the VM may be on the stack.
import { pack } from "../binary/pack.ts";
import { type Packed, wrapBytes } from "../binary/packed.ts";
import { unpack } from "../binary/unpack.ts";
import { ChannelEnd, type Frame } from "../channel.ts";
import { ANSWER_ID, type Done, FrameId, type RunRequest } from "../protocol.ts";

const YIELD_MS = 2;

export class Mailbox {
  readonly #channel: ChannelEnd;
  /** Replies that came while the VM was waiting for an answer. */
  readonly #early: Frame[] = [];

  constructor(memory: SharedArrayBuffer) {
    this.#channel = new ChannelEnd(memory, "worker");
  }

  get isStopRequested(): boolean {
    return this.#channel.isStopRequested;
  }

  get arrivals(): number {
    return this.#channel.arrivals;
  }

  /** Replies to a script that has ended may still come first. */
  nextScript(): RunRequest {
    const channel = this.#channel;
    this.#early.length = 0;
    for (;;) {
      const { news } = channel;
      const frame = channel.read();
      if (frame?.id === FrameId.run) return unpack(frame.bytes) as RunRequest;
      if (!frame) channel.wait(news, Infinity, 0);
    }
  }

  /** Waits for room, so that the VM cannot outrun the host. */
  #post(id: number, message: Packed): void {
    const channel = this.#channel;
    channel.write(id, 0, message);
    while (channel.isBehind) {
      const { news } = channel;
      if (!channel.flush()) channel.wait(news, Infinity);
    }
  }

  send(message: Uint8Array): void {
    this.#post(FrameId.guestMessage, wrapBytes(message));
  }

  /** Keeps the guest's last message for `finish`, so that the host is woken once for both. */
  keepLast(message: Uint8Array): void {
    this.#channel.write(FrameId.guestMessage, 0, wrapBytes(message.slice()));
  }

  /** Then lets the host go first, in case both threads are on one core. */
  finish(done: Done): void {
    const { news } = this.#channel;
    this.#post(FrameId.done, pack(done));
    this.#channel.wait(news, YIELD_MS, 0);
  }

  ask(message: Uint8Array): Uint8Array | undefined {
    this.send(message);
    for (;;) {
      const frame = this.#receive(Infinity);
      if (!frame || frame.id === ANSWER_ID) return frame?.bytes;
      this.#early.push({ ...frame, bytes: frame.bytes.slice() });
    }
  }

  nextReply(waitMs: number): Frame | undefined {
    return this.#early.shift() ?? this.#receive(waitMs);
  }

  #receive(waitMs: number): Frame | undefined {
    const channel = this.#channel;
    for (let untilMs: number | undefined; ; ) {
      const { news } = channel;
      const frame = channel.read();
      if (frame || channel.isStopRequested) return frame;
      untilMs ??= performance.now() + waitMs;
      const leftMs = untilMs - performance.now();
      if (leftMs <= 0) return undefined;
      channel.wait(news, leftMs);
    }
  }
}
