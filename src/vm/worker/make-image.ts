// Run by the build, with the guest's compiled source on stdin. Writes the image to stdout.
import { readFileSync } from "node:fs";
import type { HostRefId, IntrinsicsFlags } from "@jitl/quickjs-ffi-types";
import { QuickJSFFI } from "@jitl/quickjs-wasmfile-release-sync/ffi";
import { DEFAULT_LIMITS } from "../../base/limits.ts";
import { pack } from "../binary/pack.ts";
import { bytesOf } from "../binary/packed.ts";
import { GUEST_IMPORTS, type Image, LENT, NATIVES } from "./image.ts";
import { EngineMemory, findCollectorThreshold, findContextFields } from "./memory.ts";
import { compileEngine, instantiate, MAX_ARGUMENTS, QuickJs, type Value } from "./quickjs.ts";

/** Too large for any gap in the heap, so the allocator takes it from the heap's end. */
const PROBE_BYTES = 4 * 2 ** 20;

const memory = new EngineMemory(DEFAULT_LIMITS.heapBytes);
const module = await instantiate(compileEngine(), memory);
const ffi = new QuickJSFFI(module);
const scratch = module._malloc(MAX_ARGUMENTS * Int32Array.BYTES_PER_ELEMENT);
const runtime = ffi.QTS_NewRuntime();
const collectorAt = findCollectorThreshold(memory, runtime);
const context = ffi.QTS_NewContext(runtime, 0 as IntrinsicsFlags);
const fields = { collectorAt, ...findContextFields(memory, context) };
const js = new QuickJs(module, memory, { runtime, context, scratch });

const get = (object: Value, name: string) => ffi.QTS_GetProp(context, object, js.string(name));

function addNatives(object: Value, names: readonly (typeof NATIVES)[number][]): Value {
  for (const name of names) {
    ffi.QTS_SetProp(
      context,
      object,
      js.string(name),
      ffi.QTS_NewFunction(context, name, 1, false, NATIVES.indexOf(name) as HostRefId),
    );
  }
  return object;
}

const imports = addNatives(ffi.QTS_NewObject(context), GUEST_IMPORTS);
ffi.QTS_SetProp(context, imports, js.string("lent"), addNatives(ffi.QTS_NewObject(context), LENT));
const guest = js.apply(js.evaluate(readFileSync(0, "utf8"), "guest"), [imports]);
const exception = js.exceptionOf(guest);
if (exception) throw new Error(`The guest did not load: ${module.UTF8ToString(ffi.QTS_Dump(context, exception))}`);
const exports = {
  configure: get(guest, "configure"),
  start: get(guest, "start"),
  settle: get(guest, "settle"),
  poll: get(guest, "poll"),
  stop: get(guest, "stop"),
  errorFrom: get(guest, "errorFrom"),
};

ffi.QTS_RuntimeEnableInterruptHandler(runtime);

const heapEnd = module._malloc(PROBE_BYTES);
module._free(heapEnd);
const snapshot = memory.snapshot(scratch, heapEnd, fields);
const image: Image = { runtime, context, scratch, exports, snapshot };
process.stdout.write(bytesOf(pack(image)));
