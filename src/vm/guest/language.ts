// What the language has and this build of the engine lacks.
import { lent } from "./host.ts";
import { defineProperty, install } from "./intrinsics.ts";
import "./language-json.ts";

/** A missing function fails by name when it is called. A missing value would pass as `undefined`. */
function lacking<Owner>(owner: Owner, prefix: string, names: string, fix: string): Owner {
  for (const name of names.split(" ")) {
    const get = () => {
      throw new TypeError(`This engine lacks ${prefix}.${name}. ${fix}`);
    };
    defineProperty(owner, name, {
      get,
      set: (value) => install(owner as object, { [name]: value }),
      configurable: true,
    });
  }
  return owner;
}

const LAST_MATCH = "$1 $2 $3 $4 $5 $6 $7 $8 $9 $_ $& $+ $` $' input lastMatch lastParen leftContext rightContext";
lacking(RegExp, "RegExp", LAST_MATCH, "Use the array that match() or exec() returns.");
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

install(globalThis, {
  queueMicrotask: (task: () => void) => void Promise.resolve().then(() => task()),
  performance: lacking({ now: () => lent.now() }, "performance", "timeOrigin", "Use Date.now()."),
  crypto: lacking({ randomUUID: () => lent.uuid() }, "crypto", "subtle", "Use a tool."),
});
