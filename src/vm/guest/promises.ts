// Follows promises, as the engine has no hook for that. Each is noted when it is made and struck off when something
// takes it up. What is left at the end is what the script dropped: rejections that nothing handled, and calls.
import { PromiseState } from "../protocol.ts";
import { resultOf, stateOf } from "./host.ts";
import {
  after,
  apply,
  create,
  getPrototypeOf,
  install,
  installGetter,
  NativePromise,
  pinned,
  resolved,
} from "./intrinsics.ts";

export const untaken = pinned(new Set<unknown>());
const MIN_NOTES = 16;
let notesUntilSweep = MIN_NOTES;

/** The promise of a call holds, under this key, the place in the script that made it. */
export const PLACE = Symbol();
export const awaitedPlaces: Record<string, true> = create(null);

/** One that was fulfilled no longer matters, and must not keep its value in the heap. */
function sweep(promise: unknown): void {
  const state = stateOf(promise);
  if (state !== PromiseState.pending && state !== PromiseState.rejected) untaken.delete(promise);
}

export function noted<Value>(promise: Value): Value {
  if (--notesUntilSweep < 0) {
    untaken.forEach(sweep);
    notesUntilSweep = MIN_NOTES + 2 * untaken.size;
  }
  untaken.add(promise);
  return promise;
}

export function firstUnhandled(): { error: unknown } | undefined {
  let found: { error: unknown } | undefined;
  untaken.forEach((promise) => {
    if (!found && stateOf(promise) === PromiseState.rejected) found = { error: resultOf(promise) };
  });
  return found;
}

// `await`, `then`, the combinators, adoption and `for await` all read this.
installGetter(Promise.prototype, "constructor", function (this: { [PLACE]?: string }) {
  untaken.delete(this);
  if (this[PLACE]) awaitedPlaces[this[PLACE]] = true;
  return NativePromise;
});

install(Promise.prototype, {
  // biome-ignore lint/suspicious/noThenProperty: this is the promise's own method, which `catch` and `finally` call.
  then(this: unknown, fulfilled: undefined, rejected: undefined) {
    // A subclass has a `constructor` of its own.
    untaken.delete(this);
    return noted(after(this, fulfilled, rejected));
  },
});

const { resolve, withResolvers } = Promise;
install(Promise, {
  resolve(this: unknown, value: unknown) {
    if (this === NativePromise && typeof value !== "object" && typeof value !== "function") return resolved(value);
    // This reads the `constructor` of a promise without taking it up.
    const wasUntaken = untaken.has(value);
    const promise = apply(resolve, this, [value]);
    if (wasUntaken) noted(value);
    return promise === value ? promise : noted(promise);
  },
  withResolvers(this: unknown) {
    const parts: PromiseWithResolvers<unknown> = apply(withResolvers, this, []);
    noted(parts.promise);
    return parts;
  },
});

function noteResults(owner: Record<string, () => unknown>, names: string[]): void {
  for (const name of names) {
    const native = owner[name] as () => unknown;
    install(owner, {
      [name](...args: unknown[]) {
        return noted(apply(native, this, args));
      },
    });
  }
}

noteResults(Promise as never, ["reject", "try", "allSettled"]);
noteResults(getPrototypeOf(async function* () {}).prototype, ["next", "return", "throw"]);
