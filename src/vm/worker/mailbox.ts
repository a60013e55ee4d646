// The worker's end of the channel. It blocks rather than yields, because the VM may be on the stack.
import { receiveMessageOnPort, workerData } from "node:worker_threads";
import {
  type Done,
  type Frame,
  MAX_UNREAD,
  Slot,
  SMALL_BYTES,
  splitFrames,
  type WorkerSetup,
  weightOf,
} from "../channel.ts";
import { Patience } from "../patience.ts";
import { ANSWER_ID, type RunRequest } from "../protocol.ts";

const YIELD_MS = 2;

const { port, slots } = workerData as WorkerSetup;
const patience = new Patience();
const inbox: Frame<Uint8Array>[] = [];

export const isStopRequested = (): boolean => Atomics.load(slots, Slot.stop) !== 0;

export const arrivals = (): number => Atomics.load(slots, Slot.arrivals);

function take(index = 0): Frame<Uint8Array> | undefined {
  const [frame] = inbox.splice(index, 1);
  if (frame && frame.value.length < SMALL_BYTES) Atomics.sub(slots, Slot.arrivals, 1);
  return frame;
}

/** The host's next message. If there is none yet, this waits for news and gives nothing. */
function next(waitMs: number, isStoppable: boolean): ArrayBuffer | RunRequest | undefined {
  const news = Atomics.load(slots, Slot.news);
  const received = receiveMessageOnPort(port);
  if (received || waitMs === 0 || (isStoppable && isStopRequested())) return received?.message;
  if (isStoppable) patience.stayAwake(() => Atomics.load(slots, Slot.news) !== news);
  Atomics.wait(slots, Slot.news, news, waitMs);
  return undefined;
}

function receive(waitMs: number): void {
  const batch = next(waitMs, true) ?? next(0, true);
  if (batch) splitFrames(batch as ArrayBuffer, inbox);
}

/** Replies to a script that has ended may still come first. */
export function nextScript(): RunRequest {
  inbox.length = 0;
  for (;;) {
    const message = next(Infinity, false);
    if (message && "code" in message) return message;
  }
}

export function nextReply(waitMs: number): Frame<Uint8Array> | undefined {
  if (inbox.length === 0) receive(waitMs);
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
  for (; !isStopRequested(); receive(Infinity)) {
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
