// One VM with the guest in it, driven by packed messages.
import type { JSContextPointerPointer, QuickJSEmscriptenModule } from "@jitl/quickjs-ffi-types";
import { type GuestExports, ReplyKind, type Runnable, type RunSettings, SCRIPT_FILE } from "../protocol.ts";
import { Collector } from "./collector.ts";
import { Heap } from "./heap.ts";
import type { Image } from "./image.ts";
import type { EngineMemory } from "./memory.ts";
import { createNatives, type GuestHost } from "./natives.ts";
import { QuickJs, type Value } from "./quickjs.ts";

/** A script that has thrown is ended after at most this many more promise jobs. */
const JOBS_PER_POLL = 10_000;

/**
 * The engine must run out of its stack, which a script can catch, before the thread runs out of its own. On Node that
 * allows 15,000 calls, or 3,000 async ones. Bun gives a worker far less than is asked for, which allows a ninth of that.
 */
const STACK_BYTES = (process.versions.bun ? 280 : 2560) * 1024;

export interface VmHost extends GuestHost {
  shouldStop(): boolean;
}

export class Vm {
  readonly #memory: EngineMemory;
  readonly #collector: Collector;
  readonly #js: QuickJs;
  readonly #image: Image;

  constructor(module: QuickJSEmscriptenModule, memory: EngineMemory, image: Image, host: VmHost) {
    const js = new QuickJs(module, memory, image);
    this.#memory = memory;
    this.#collector = new Collector(memory, module, image.snapshot);
    this.#js = js;
    this.#image = image;
    js.connect(createNatives(js, new Heap(memory), image, host), () => {
      this.#collector.check();
      return host.shouldStop();
    });
    this.reset();
  }

  /** Leaves nothing of the last script. */
  reset(): void {
    this.#memory.restore(this.#image.snapshot);
    this.#js.ffi.QTS_RuntimeSetMaxStackSize(this.#image.runtime, STACK_BYTES);
    this.#collector.reset();
  }

  /** As source text, which brings the engine's compiler into the processor's caches before the script needs it. */
  configure(settings: RunSettings): void {
    this.#call("configure", [this.#js.evaluate(`(${JSON.stringify(settings)})`, "")]);
  }

  start({ code, mayStore, usesTimers }: Runnable): void {
    const js = this.#js;
    const script = js.evaluate(code, SCRIPT_FILE);
    this.#call("start", [js.exceptionOf(script) || script, js.number(+mayStore), js.number(+usesTimers)]);
  }

  settle(id: number, kind: ReplyKind, bytes: Uint8Array): void {
    const js = this.#js;
    this.#collector.pause();
    const value = js.decode(bytes);
    this.#collector.resume();
    const exception = js.exceptionOf(value);
    this.#call("settle", [js.number(id), js.number(exception ? ReplyKind.tooLarge : kind), exception || value]);
  }

  /** Runs promise jobs, then lets the guest look at where things stand. */
  poll(): number {
    const js = this.#js;
    const { runtime, scratch } = this.#image;
    js.free(js.ffi.QTS_ExecutePendingJob(runtime, JOBS_PER_POLL, scratch as JSContextPointerPointer));
    return this.#call("poll", [js.number(js.ffi.QTS_IsJobPending(runtime))]);
  }

  stop(): void {
    this.#call("stop", []);
  }

  /** Calls the guest. It throws only when it is interrupted or out of memory, and the result is then `NaN`. */
  #call(name: keyof GuestExports, args: Value[]): number {
    const js = this.#js;
    const result = js.apply(this.#image.exports[name], args);
    const number = js.ffi.QTS_GetFloat64(js.context, result);
    js.free(result);
    return number;
  }
}
