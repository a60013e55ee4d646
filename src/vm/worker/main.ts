// A worker thread: one VM, which is reset to its image after every script.
import { readFileSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import { pack } from "../binary/pack.ts";
import { bytesOf } from "../binary/packed.ts";
import { unpack } from "../binary/unpack.ts";
import { ENDED, type ReplyKind, type RunRequest } from "../protocol.ts";
import type { WorkerSetup } from "../thread.ts";
import type { Image } from "./image.ts";
import { forgetScript } from "./lent.ts";
import { Mailbox } from "./mailbox.ts";
import { compileEngine } from "./quickjs.ts";
import { Vm } from "./vm.ts";

/** Replies and timers get a turn after this many promise jobs. */
const JOBS_PER_POLL = 10_000;

const setup = workerData as WorkerSetup;
const mailbox = new Mailbox(setup.memory);
let hasEnded = false;
/** False while the guest is asked for its report, after the script has been stopped. */
let isInterruptible = true;
const isOver = (): boolean => hasEnded || mailbox.isStopRequested;

const engine = setup.engine ?? compileEngine();
parentPort?.postMessage(engine);
const image = unpack(readFileSync(new URL("./vm.image", import.meta.url))) as Image;
const vm = await Vm.create(engine, image, setup.heapBytes, {
  send(message) {
    if (!hasEnded) mailbox.send(message);
    return message.length;
  },
  ask: (message) => (hasEnded ? undefined : mailbox.ask(message)),
  end(message) {
    if (!hasEnded) mailbox.keepLast(message);
    hasEnded = true;
    return undefined;
  },
  arrivals: () => mailbox.arrivals,
  shouldStop: () => isInterruptible && isOver(),
});

function run({ code, settings }: RunRequest): void {
  hasEnded = false;
  isInterruptible = true;
  vm.start(code, bytesOf(pack(settings)));
  while (!isOver()) {
    const waitMs = vm.poll(JOBS_PER_POLL);
    if (waitMs === ENDED || Number.isNaN(waitMs)) break;
    const reply = mailbox.nextReply(waitMs);
    if (reply && !isOver()) vm.settle(reply.id, reply.kind as ReplyKind, reply.bytes);
  }
  isInterruptible = false;
  if (!hasEnded) vm.stop();
}

for (const { memory } = vm; ; ) {
  const request = mailbox.nextScript();
  let isBroken = false;
  try {
    run(request);
  } catch (error) {
    // The engine can trap when it has no memory left. The host reports that as what it is.
    if (memory.failures === 0) throw error;
    isBroken = true;
  }
  mailbox.finish({ grownBytes: memory.grownBytes, heapWasFull: memory.failures > 0, isBroken });
  vm.reset();
  forgetScript();
}
