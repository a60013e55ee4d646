// QuickJS values, through the engine's C interface. The library's handle layer costs more for each call than the call
// itself, and does not notice when the heap is full.
// A `Value` is a pointer that must be freed, unless the memory is about to be restored.
import { readFileSync } from "node:fs";
import type {
  BorrowedHeapCharPointer,
  EvalDetectModule,
  EvalFlags,
  JSContextPointer,
  JSRuntimePointer,
  JSValueConstPointer,
  JSValueConstPointerPointer,
  JSValuePointer,
  JSVoidPointer,
  QuickJSEmscriptenModule,
} from "@jitl/quickjs-ffi-types";
import loadEmscriptenModule from "@jitl/quickjs-wasmfile-release-sync/emscripten-module";
import { QuickJSFFI } from "@jitl/quickjs-wasmfile-release-sync/ffi";
import type { EngineMemory } from "./memory.ts";

export type Value = JSValuePointer;

/** A function of the VM that runs out here. `args` is the address of its first argument. A returned exception is thrown. */
export type Native = (self: JSValueConstPointer, count: number, args: JSValueConstPointer) => Value;

/** Where things are in the engine's memory. */
export interface Roots {
  runtime: JSRuntimePointer;
  context: JSContextPointer;
  /** Room for a list of arguments, and the first allocation on the heap. */
  scratch: number;
}

export const MAX_ARGUMENTS = 4;

export const compileEngine = (): WebAssembly.Module =>
  new WebAssembly.Module(readFileSync(new URL(import.meta.resolve("@jitl/quickjs-wasmfile-release-sync/wasm"))));

export function instantiate(engine: WebAssembly.Module, memory: EngineMemory): Promise<QuickJSEmscriptenModule> {
  const options = {
    wasmMemory: memory,
    printErr() {},
    instantiateWasm(imports: WebAssembly.Imports, done: (instance: WebAssembly.Instance) => void) {
      done(new WebAssembly.Instance(engine, imports));
      return {};
    },
  };
  // The package's types describe its CommonJS form.
  return (loadEmscriptenModule as unknown as (given: typeof options) => Promise<QuickJSEmscriptenModule>)(options);
}

export class QuickJs {
  readonly ffi: QuickJSFFI;
  readonly context: JSContextPointer;
  readonly #module: QuickJSEmscriptenModule;
  readonly #memory: EngineMemory;
  readonly #scratch: number;
  #argumentList: Int32Array = new Int32Array(0);

  constructor(module: QuickJSEmscriptenModule, memory: EngineMemory, { context, scratch }: Roots) {
    this.ffi = new QuickJSFFI(module);
    this.context = context;
    this.#module = module;
    this.#memory = memory;
    this.#scratch = scratch;
  }

  /** `shouldStop` is asked every few thousand operations. A script cannot catch the interruption. */
  connect(natives: readonly Native[], shouldStop: () => boolean): void {
    this.#module.callbacks = {
      callFunction: (_asyncify, _context, self, count, args, id) => (natives[id] as Native)(self, count, args),
      shouldInterrupt: (_asyncify, _runtime) => (shouldStop() ? 1 : 0),
    } as QuickJSEmscriptenModule["callbacks"];
  }

  evaluate(code: string, file: string): Value {
    const { pointer, length } = this.#cString(code);
    const value = this.ffi.QTS_Eval(this.context, pointer, length, file, 0 as EvalDetectModule, 0 as EvalFlags);
    this.#module._free(pointer);
    return value;
  }

  /** Frees the arguments. */
  apply(callee: Value, args: Value[]): Value {
    // Growing the memory empties every view of it.
    if (this.#argumentList.length === 0)
      this.#argumentList = new Int32Array(this.#module.HEAPU8.buffer, this.#scratch, MAX_ARGUMENTS);
    this.#argumentList.set(args);
    const result = this.ffi.QTS_Call(
      this.context,
      callee,
      this.ffi.QTS_GetUndefined(),
      args.length,
      this.#scratch as JSValueConstPointerPointer,
    );
    for (const argument of args) this.free(argument);
    return result;
  }

  /** Lets `read` see a value in the binary format. `undefined` means that there was no room for that. */
  encode<Result>(value: JSValueConstPointer, read: (bytes: Uint8Array) => Result): { result: Result } | undefined {
    const { ffi, context } = this;
    const { failures } = this.#memory;
    const encoded = ffi.QTS_bjson_encode(context, value);
    // Short of memory, the encoder gives what it has so far, and no error.
    const length = this.#memory.failures === failures ? ffi.QTS_GetArrayBufferLength(context, encoded) : 0;
    const at = length && ffi.QTS_GetArrayBuffer(context, encoded);
    this.free(encoded);
    if (!at) return undefined;
    try {
      return { result: read(this.#module.HEAPU8.subarray(at, at + length)) };
    } finally {
      this.#module._free(at);
    }
  }

  decode(bytes: Uint8Array): Value {
    const at = this.#module._malloc(bytes.length);
    if (!at) return this.outOfMemory();
    this.#module.HEAPU8.set(bytes, at);
    const buffer = this.ffi.QTS_NewArrayBuffer(this.context, at as JSVoidPointer, bytes.length);
    const value = this.ffi.QTS_bjson_decode(this.context, buffer);
    this.free(buffer);
    return value;
  }

  number(value: number): Value {
    return this.ffi.QTS_NewFloat64(this.context, value);
  }

  string(text: string): Value {
    return this.ffi.QTS_NewString(this.context, this.#cString(text).pointer);
  }

  /** What was thrown, if `value` is the mark of an exception, and otherwise 0. */
  exceptionOf(value: Value): Value {
    return this.ffi.QTS_ResolveException(this.context, value);
  }

  free(value: Value): void {
    this.ffi.QTS_FreeValuePointer(this.context, value);
  }

  /** Throws `error` in the VM, and frees it. */
  raise(error: Value): Value {
    const mark = this.ffi.QTS_Throw(this.context, error);
    this.free(error);
    return mark;
  }

  /** Throws `null` in the VM, as the engine does when it has no room for an error. */
  outOfMemory(): Value {
    return this.ffi.QTS_Throw(this.context, this.ffi.QTS_GetNull());
  }

  #cString(text: string): { pointer: BorrowedHeapCharPointer; length: number } {
    const length = Buffer.byteLength(text);
    const pointer = this.#module._malloc(length + 1);
    if (!pointer) throw new RangeError("The script's text does not fit in the heap");
    this.#module.stringToUTF8(text, pointer as never, length + 1);
    return { pointer: pointer as BorrowedHeapCharPointer, length };
  }
}
