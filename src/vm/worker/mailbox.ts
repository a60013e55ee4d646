// The worker's end of the channels. It blocks rather than yields, because the VM may be on the stack.
import { workerData } from "node:worker_threads";
import { NOTHING, wrapBytes } from "../binary/packed.ts";
import { unpack } from "../binary/unpack.ts";
import { Channel, type Frame, Order, type WorkerSetup } from "../channel.ts";
import { Patience } from "../patience.ts";
import { ANSWER_ID, type Done, doneAsKind, EDGE_ID, type Runnable, type RunSettings, SCRIPT_ID } from "../protocol.ts";

const YIELD_MS = 1;
const MAX_UNREAD_WEIGHT = 2 ** 20;

const { port, toWorker, toHost } = workerData as WorkerSetup;
const [incoming, outgoing] = [new Channel(toWorker, port), new Channel(toHost, port)];
let patience = new Patience();
/** Replies that came while the VM was waiting for an answer. */
const early: Frame[] = [];

export const isStopRequested = (): boolean => incoming.order !== Order.run;

export const arrivals = (): number => incoming.smallFrames;

/** The host's next frame. If there is none yet, this waits for news. */
function receive(waitMs: number): Frame | undefined {
  const { news } = incoming;
  const frame = incoming.take();
  if (frame || waitMs === 0 || isStopRequested()) return frame;
  patience.stayAwake(incoming, outgoing, news);
  if (incoming.news === news) incoming.sleep(news, waitMs);
  patience.heard();
  return incoming.take();
}

/** The settings of the next run. Frames for the last one may still come first. `undefined` means that the worker is to end. */
export function nextRun(): RunSettings | undefined {
  early.length = 0;
  patience = new Patience();
  let hasSlept = false;
  for (let { news } = incoming; incoming.order !== Order.quit; news = incoming.news) {
    const frame = incoming.take();
    if (frame?.id === EDGE_ID) return unpack(frame.bytes) as RunSettings;
    if (frame) continue;
    // News without a frame tells of a script that is about to come.
    if (hasSlept) patience.stayAwake(incoming, outgoing, news);
    if (incoming.news === news) incoming.sleep(news, Infinity);
    hasSlept = true;
  }
  return undefined;
}

export const nextReply = (waitMs: number): Frame | undefined => early.shift() ?? receive(waitMs);

/** Waits for the host to catch up, so that the VM cannot outrun it. The last message wakes nobody, as `finish` follows. */
export function send(message: Uint8Array, isLast = false): void {
  while (outgoing.weight > MAX_UNREAD_WEIGHT && incoming.order !== Order.quit) incoming.sleep(incoming.news, YIELD_MS);
  outgoing.send(0, 0, wrapBytes(message));
  if (!isLast) outgoing.wake();
}

/** `undefined` means that the run was stopped before the frame came. */
function waitFor(id: number): Uint8Array | undefined {
  while (!isStopRequested()) {
    const frame = receive(Infinity);
    if (frame?.id === id) return frame.bytes;
    if (frame) early.push({ ...frame, bytes: frame.bytes.slice() });
  }
  return undefined;
}

export function script(): Runnable | undefined {
  const bytes = waitFor(SCRIPT_ID);
  return bytes && (unpack(bytes) as Runnable);
}

export function ask(question: Uint8Array): Uint8Array | undefined {
  send(question);
  return waitFor(ANSWER_ID);
}

/** Then lets the host go first, in case both threads are on one core. */
export function finish(done: Done): void {
  const { news } = incoming;
  outgoing.send(EDGE_ID, doneAsKind(done), NOTHING);
  outgoing.wake();
  incoming.sleep(news, 2 * YIELD_MS);
}
