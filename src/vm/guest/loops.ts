// `for await` as the language has it. The engine closes an iterator without waiting for it, and even one that is done.
import type { Loop } from "../hooks.ts";
import { PromiseState } from "../protocol.ts";
import { resultOf, stateOf } from "./host.ts";
import { after, NativePromise, resolved } from "./intrinsics.ts";

type Steps = AsyncIterator<unknown>;

function fromSync(iterator: Iterator<unknown>): Steps {
  const step = (method: "next" | "return") =>
    new NativePromise<IteratorResult<unknown>>((fulfil, reject) => {
      if (method === "return" && !iterator.return) return fulfil({ done: true, value: undefined });
      const { done, value } = (iterator as Required<Iterator<unknown>>)[method]();
      const fail = (error: unknown) => {
        reject(error);
        if (!done && method === "next") iterator.return?.();
      };
      after(resolved(value), (settled) => fulfil({ done: !!done, value: settled }), fail);
    });
  return { next: () => step("next"), return: () => step("return") };
}

export function loop(): Loop {
  let iterator: Steps;
  let lastStep: unknown;
  function next(): unknown {
    lastStep = undefined;
    lastStep = resolved(iterator.next());
    return lastStep;
  }
  return {
    over(iterable: Partial<AsyncIterable<unknown> & Iterable<unknown>> | undefined) {
      if (iterable?.[Symbol.asyncIterator]) iterator = (iterable as AsyncIterable<unknown>)[Symbol.asyncIterator]();
      else if (iterable?.[Symbol.iterator]) iterator = fromSync((iterable as Iterable<unknown>)[Symbol.iterator]());
      else return iterable;
      return { [Symbol.asyncIterator]: () => ({ next }) };
    },
    isOpen: () =>
      stateOf(lastStep) === PromiseState.fulfilled &&
      !(resultOf(lastStep) as IteratorResult<unknown> | undefined)?.done &&
      !!iterator.return,
    close() {
      lastStep = undefined;
      return iterator.return?.();
    },
  };
}
