// `Promise.all`, `any` and `race`, step for step as the language has them. Being written here, they can say which calls
// and tasks they leave behind, and they cost half of what the engine's own would with every step followed.
import { PromiseState } from "../protocol.ts";
import { stateOf } from "./host.ts";
import { after, capture, captured, install, NativePromise, resolved } from "./intrinsics.ts";
import { noted } from "./promises.ts";
import { leaveBehind } from "./waits.ts";

type Handler = (outcome: unknown) => void;

const { then } = Promise.prototype;
const NativeAggregateError = AggregateError;

/** Gathers an outcome from each input. `close` says that there are no more inputs. */
function gatherer(finish: (outcomes: unknown[]) => void): { next(): Handler; close(): void } {
  const outcomes: unknown[] = [];
  let left = 1;
  const close = () => void (--left === 0 && finish(outcomes));
  function next(): Handler {
    const index = outcomes.length;
    outcomes[index] = undefined;
    left++;
    return (outcome) => {
      outcomes[index] = outcome;
      close();
    };
  }
  return { next, close };
}

const errorsFor = (reject: Handler) =>
  gatherer((errors) => reject(new NativeAggregateError(errors, "All promises were rejected")));

function combine(type: PromiseConstructor, iterable: Iterable<unknown>, gathers?: "values" | "errors"): unknown {
  const promise = new type(capture);
  const { resolve, reject } = captured;
  const values = gathers === "values" && gatherer(resolve);
  const errors = gathers === "errors" && errorsFor(reject);
  const inputs: unknown[] = [];
  const win = (value: unknown) => resolve(leaveBehind(inputs, value));
  const lose = (error: unknown) => reject(leaveBehind(inputs, error));
  let isWon = false;
  try {
    for (const item of iterable) {
      const input = type === NativePromise ? resolved(item) : type.resolve(item);
      const onValue = values ? values.next() : win;
      const onError = errors ? errors.next() : lose;
      inputs[inputs.length] = input;
      if (type !== NativePromise || input.then !== then) input.then(onValue, onError);
      else if (!isWon) {
        after(input, onValue, onError);
        // No later input can overtake one that has settled, and `resolved` has taken each up.
        isWon = !gathers && stateOf(input) !== PromiseState.pending;
      }
    }
    if (values) values.close();
    if (errors) errors.close();
  } catch (error) {
    lose(error);
  }
  return noted(promise);
}

install(Promise, {
  all(this: PromiseConstructor, iterable: Iterable<unknown>) {
    return combine(this, iterable, "values");
  },
  any(this: PromiseConstructor, iterable: Iterable<unknown>) {
    return combine(this, iterable, "errors");
  },
  race(this: PromiseConstructor, iterable: Iterable<unknown>) {
    return combine(this, iterable);
  },
});
