// Everything that the script is waiting for, and whether it chose to stop waiting.
import type { CallSite } from "../protocol.ts";
import { after, create, NativeError, NativePromise, pinned, setPrototypeOf } from "./intrinsics.ts";

/** The promises of calls and timers that have not settled. */
const open = pinned(new Map<unknown, Wait>());
/** Losers of a race (or `any`, or a failed `all`) that are still pending and are not themselves calls. */
const losingTasks = pinned(new Set<unknown>());
/** The wait whose result the running code is reacting to. */
let current: Wait | undefined;

/** `await`, `then` and the combinators all read a promise's `constructor`, which shows that something consumes it. */
const WAIT_PROMISE = create(Promise.prototype, {
  constructor: {
    get(this: unknown) {
      const wait = open.get(this);
      if (wait) wait.consumed = true;
      return NativePromise;
    },
  },
});

export interface Wait extends CallSite {
  promise: Promise<unknown>;
  resolve(value: unknown): void;
  reject(error: unknown): void;
  consumed?: true;
  isLeftByChoice?: true;
  /** Whether a losing task may own this wait. No engine hook tells, so this follows which result led to which call. */
  inLosingTask?: true;
}

let resolve: Wait["resolve"];
let reject: Wait["reject"];
// One executor for all, as every call comes through here and a closure costs as much as the promise.
function capture(onValue: Wait["resolve"], onError: Wait["reject"]): void {
  resolve = onValue;
  reject = onError;
}

export function openWait(label: string, stack = new NativeError().stack as string): Wait {
  const promise = setPrototypeOf(new NativePromise(capture), WAIT_PROMISE);
  const wait: Wait = { label, stack, promise, resolve, reject };
  if (current?.inLosingTask) wait.inLosingTask = true;
  open.set(promise, wait);
  return wait;
}

export const cancelWait = (wait: Wait): void => void open.delete(wait.promise);

/** Call just before settling it. */
export function closeWait(wait: Wait): void {
  open.delete(wait.promise);
  current = wait;
}

export const isWaiting = (): boolean => open.size > 0;

/** Notes that a combinator has settled without needing the rest of `inputs`. */
export function leaveBehind(inputs: Promise<unknown>[]): void {
  let hasTasks = false;
  for (const input of inputs) {
    const wait = open.get(input);
    if (wait) wait.isLeftByChoice = true;
    else {
      const forget = () => losingTasks.delete(input);
      losingTasks.add(input);
      after(input, forget, forget);
      hasTasks = true;
    }
  }
  if (!hasTasks) return;
  open.forEach((wait) => {
    wait.inLosingTask ||= wait.consumed;
  });
}

/** The waits that are still open although the script never chose to leave them. */
export function abandonedWaits(): CallSite[] {
  const sites: CallSite[] = [];
  open.forEach(({ label, stack, consumed, isLeftByChoice, inLosingTask }) => {
    if (isLeftByChoice || (consumed && inLosingTask && losingTasks.size > 0)) return;
    sites[sites.length] = { label, stack };
  });
  return sites;
}
