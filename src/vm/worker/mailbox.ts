// The worker's end of the channel. It blocks rather than yields, because the VM may be on the stack.
import { receiveMessageOnPort, workerData } from "node:worker_threads";
import { unpack } from "../binary/unpack.ts";
import {
  type Done,
  type Frame,
  MAX_UNREAD,
  RUN_ID,
  Slot,
  SMALL_BYTES,
  splitFrames,
  type WorkerSetup,
  weightOf,
} from "../channel.ts";
import { ANSWER_ID, type RunRequest } from "../protocol.ts";

const YIELD_MS = 2;

const { port, slots } = workerData as WorkerSetup;
const inbox: Frame<Uint8Array>[] = [];

export const isStopRequested = (): boolean => Atomics.load(slots, Slot.stop) !== 0;

export const arrivals = (): number => Atomics.load(slots, Slot.arrivals);

function take(index = 0): Frame<Uint8Array> | undefined {
  const [frame] = inbox.splice(index, 1);
  if (frame && frame.value.length < SMALL_BYTES) Atomics.sub(slots, Slot.arrivals, 1);
  return frame;
}

/** Adds the host's next batch to the inbox, or waits for news of one. */
function receive(waitMs: number, isStoppable: boolean): void {
  const news = Atomics.load(slots, Slot.news);
  const batch = receiveMessageOnPort(port);
  if (batch) splitFrames(batch.message, inbox);
  else if (!(isStoppable && isStopRequested())) Atomics.wait(slots, Slot.news, news, waitMs);
}

/** Replies to a script that has ended may still come first. */
export function nextScript(): RunRequest {
  for (;;) {
    const frame = take();
    if (frame?.id === RUN_ID) return unpack(frame.value) as RunRequest;
    if (!frame) receive(Infinity, false);
  }
}

export function nextReply(waitMs: number): Frame<Uint8Array> | undefined {
  if (inbox.length === 0) receive(waitMs, true);
  if (inbox.length === 0) receive(0, true);
  return take();
}

/** Waits for the host to catch up, so that the VM cannot outrun it. */
export function send(bytes: Uint8Array): void {
  const message = bytes.slice().buffer;
  for (let unread = Atomics.load(slots, Slot.unread); unread > MAX_UNREAD; unread = Atomics.load(slots, Slot.unread))
    Atomics.wait(slots, Slot.unread, unread);
  Atomics.add(slots, Slot.unread, weightOf(message));
  port.postMessage(message, [message]);
}

/** Replies that come meanwhile stay in the inbox. */
export function ask(bytes: Uint8Array): Uint8Array | undefined {
  send(bytes);
  for (; !isStopRequested(); receive(Infinity, true)) {
    const index = inbox.findIndex(({ id }) => id === ANSWER_ID);
    if (index >= 0) return take(index)?.value;
  }
  return undefined;
}

/** Then lets the host go first, in case both threads are on one core. */
export function finish(done: Done): void {
  const news = Atomics.load(slots, Slot.news);
  port.postMessage(done, done.last ? [done.last] : []);
  Atomics.wait(slots, Slot.news, news, YIELD_MS);
}
