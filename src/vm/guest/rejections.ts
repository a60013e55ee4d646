// Finds rejections that nothing handled. The engine has no hook for that, so errors are followed instead of promises:
// one is raised when a promise rejects with it, and cleared when a catch clause, a handler or a combinator takes it.
import { SCRIPT_FILE } from "../protocol.ts";
import { after, apply, install, NativeError, NativePromise, pinned } from "./intrinsics.ts";
import { run } from "./run.ts";
import { leaveBehind } from "./waits.ts";

type Handler = (value: unknown) => unknown;

export const unhandled = pinned(new Set<unknown>());

export function raised<Thrown>(error: Thrown): Thrown {
  unhandled.add(error);
  return error;
}

export function handled<Thrown>(error: Thrown): Thrown {
  unhandled.delete(error);
  return error;
}

/** Set while a built-in attaches handlers of its own, which only pass an error on. */
let insideBuiltIn = false;

function asBuiltIn(method: (...args: never[]) => unknown, target: unknown, argument: unknown): Promise<unknown> {
  insideBuiltIn = true;
  try {
    return apply(method, target, [argument]);
  } finally {
    insideBuiltIn = false;
  }
}

function watch(handler: unknown, takesError: boolean): Handler | undefined {
  if (typeof handler !== "function") return undefined;
  return (value) => {
    if (takesError) handled(value);
    try {
      return handler(value);
    } catch (error) {
      throw raised(error);
    }
  };
}

/** The engine itself calls `then`, with two functions, when one promise adopts another. Taking the stack is slow. */
const calledByScript = (fulfilled: unknown): boolean =>
  !fulfilled || (run.settings.mentionsThen && String(new NativeError().stack).includes(SCRIPT_FILE));

const { finally: nativeFinally } = Promise.prototype;
install(Promise.prototype, {
  // biome-ignore lint/suspicious/noThenProperty: this is the promise's own method.
  then(this: unknown, fulfilled: Handler, rejected: Handler) {
    if (insideBuiltIn || (rejected && !calledByScript(fulfilled))) return after(this, fulfilled, rejected);
    return after(this, watch(fulfilled, false), watch(rejected, true));
  },
  finally(this: unknown, handler: unknown) {
    return asBuiltIn(nativeFinally, this, handler);
  },
});

/** The combinator has decided: its other inputs are left by choice, and their errors no longer matter. */
function release(inputs: unknown[], decidingError?: unknown): void {
  const promises = inputs.filter((input) => input instanceof NativePromise);
  leaveBehind(promises);
  for (const promise of promises) after(promise, undefined, (error) => error === decidingError || handled(error));
}

function combinator(name: "all" | "allSettled" | "any" | "race", follow: (result: unknown, inputs: unknown[]) => void) {
  const native = NativePromise[name];
  return function (this: unknown, iterable: Iterable<unknown>) {
    let inputs: unknown[];
    try {
      inputs = [...iterable];
    } catch (error) {
      return NativePromise.reject(error);
    }
    const result = asBuiltIn(native, this, inputs);
    follow(result, inputs);
    return result;
  };
}

const { reject: nativeReject } = Promise;
install(Promise, {
  all: combinator("all", (result, inputs) => after(result, undefined, (error) => release(inputs, error))),
  race: combinator("race", (result, inputs) =>
    after(
      result,
      () => release(inputs),
      (error) => release(inputs, error),
    ),
  ),
  any: combinator("any", (result, inputs) =>
    after(
      result,
      () => release(inputs),
      (error) => release(inputs, raised(error)),
    ),
  ),
  allSettled: combinator("allSettled", (result) =>
    after(result, (outcomes) => {
      for (const outcome of outcomes as PromiseSettledResult<unknown>[]) {
        if (outcome.status === "rejected") handled(outcome.reason);
      }
    }),
  ),
  reject(this: unknown, error: unknown) {
    return apply(nativeReject, this, [raised(error)]);
  },
});
