// What the language has and this build of the engine lacks.
import { lent } from "./host.ts";
import { install } from "./intrinsics.ts";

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
  captureStackTrace: (target: object) => install(target, { stack: new Error().stack }),
});

install(globalThis, {
  queueMicrotask: (task: () => void) => void Promise.resolve().then(() => task()),
  performance: { now: () => lent.now() },
  crypto: { randomUUID: () => lent.uuid() },
});
