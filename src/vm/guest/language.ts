// What the language has and this build of the engine lacks.
import { lent, refuse } from "./host.ts";
import { defineProperty, install, NativeError } from "./intrinsics.ts";
import "./language-json.ts";
import "./web/locale-methods.ts";

/** A missing function fails by name when it is called. A missing value would pass as `undefined`. */
function lacking(target: object, owner: "RegExp" | "performance" | "crypto", names: string): object {
  for (const name of names.split(" ")) {
    defineProperty(target, name, {
      get: () => refuse({ what: "lacking", owner, name }),
      set: (value) => install(target, { [name]: value }),
      configurable: true,
    });
  }
  return target;
}

lacking(
  RegExp,
  "RegExp",
  "$1 $2 $3 $4 $5 $6 $7 $8 $9 $_ $& $+ $` $' input lastMatch lastParen leftContext rightContext",
);
install(Symbol, { dispose: Symbol("Symbol.dispose"), asyncDispose: Symbol("Symbol.asyncDispose") });

install(Array, {
  async fromAsync(items: AsyncIterable<unknown> | ArrayLike<unknown>, map?: (item: unknown, index: number) => unknown) {
    const iterable = Symbol.asyncIterator in Object(items) || Symbol.iterator in Object(items);
    const all: unknown[] = [];
    for await (const item of iterable ? (items as AsyncIterable<unknown>) : Array.from(items as ArrayLike<unknown>)) {
      all.push(map ? await map(item, all.length) : item);
    }
    return all;
  },
});

install(Error, {
  stackTraceLimit: 10,
  captureStackTrace: (target: object) => install(target, { stack: new Error().stack }),
});

/** The engine's `stack` has only the frames, so a script that logs it would lose the message. */
export function traced<Value>(value: Value): Value {
  if (value instanceof NativeError && /^( {4}at |$)/.test(value.stack as string))
    Reflect.set(value, "stack", `${value}\n${value.stack}`.trimEnd());
  return value;
}

install(globalThis, {
  queueMicrotask: (task: () => void) => void Promise.resolve().then(() => task()),
  performance: lacking({ now: () => lent.now() }, "performance", "timeOrigin"),
  crypto: lacking({ randomUUID: () => lent.uuid() }, "crypto", "subtle"),
});
