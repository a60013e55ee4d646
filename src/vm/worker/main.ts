// A worker thread: one VM, which is reset to its image after every script.
import { readFileSync } from "node:fs";
import { parentPort, workerData } from "node:worker_threads";
import { unpack } from "../binary/unpack.ts";
import type { WorkerSetup } from "../channel.ts";
import type { ReplyKind, RunSettings } from "../protocol.ts";
import type { Image } from "./image.ts";
import { forgetScript } from "./lent.ts";
import * as mailbox from "./mailbox.ts";
import { EngineMemory } from "./memory.ts";
import { compileEngine, instantiate } from "./quickjs.ts";
import { Vm } from "./vm.ts";

const { heapBytes, engine = compileEngine() } = workerData as WorkerSetup;
let hasEnded = false;
/** False while the guest is asked for its report, after the script has been stopped. */
let isInterruptible = true;
const isOver = (): boolean => hasEnded || mailbox.isStopRequested();

parentPort?.postMessage(engine);
const image = unpack(readFileSync(new URL("./vm.image", import.meta.url))) as Image;
const memory = new EngineMemory(heapBytes);
const vm = new Vm(await instantiate(engine, memory), memory, image, {
  send(message) {
    if (!hasEnded) mailbox.send(message);
    return message.length;
  },
  ask: (message) => (hasEnded ? undefined : mailbox.ask(message)),
  end(message) {
    if (!hasEnded) mailbox.send(message, true);
    hasEnded = true;
    return undefined;
  },
  arrivals: mailbox.arrivals,
  shouldStop: () => isInterruptible && isOver(),
});

function run(settings: RunSettings): void {
  hasEnded = false;
  isInterruptible = true;
  vm.configure(settings);
  const script = mailbox.script();
  if (script) vm.start(script);
  while (!isOver()) {
    const waitMs = vm.poll();
    if (isOver() || Number.isNaN(waitMs)) break;
    const reply = waitMs < 0 ? undefined : mailbox.nextReply(waitMs);
    if (reply && !isOver()) vm.settle(reply.id, reply.kind as ReplyKind, reply.bytes);
  }
  isInterruptible = false;
  if (!hasEnded) vm.stop();
}

for (let settings = mailbox.nextRun(); settings; settings = mailbox.nextRun()) {
  let isBroken = false;
  try {
    run(settings);
  } catch (error) {
    // The engine can trap when it has no memory left. The host reports that as what it is.
    if (memory.failures === 0) throw error;
    isBroken = true;
  }
  mailbox.finish({ grownBytes: memory.grownBytes, heapWasFull: memory.failures > 0, isBroken });
  vm.reset();
  forgetScript();
}
