// `sleep` and `setTimeout`. The worker does the waiting, for as long as `fireTimer` tells it to.
import { AGAIN } from "../protocol.ts";
import { lent, refuse } from "./host.ts";
import { after, pinned } from "./intrinsics.ts";
import { noted } from "./promises.ts";
import { cancelWait, closeWait, openWait, type Wait } from "./waits.ts";

interface Timer {
  dueMs: number;
  wait: Wait;
}

/** Earliest first. A new timer mostly belongs at the end, and those before `fired` are dropped now and then. */
const timers: Timer[] = [];
let fired = 0;
const byId = pinned(new Map<unknown, Timer>());
let lastId = 0;

const { now } = lent;

function schedule(label: string, delayMs: number): Timer {
  const timer = { dueMs: now() + Math.max(0, delayMs), wait: openWait(label) };
  let [low, high] = [fired, timers.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((timers[middle] as Timer).dueMs <= timer.dueMs) low = middle + 1;
    else high = middle;
  }
  timers.splice(low, 0, timer);
  return timer;
}

export function sleep(ms: unknown = 0): Promise<unknown> {
  if (!Number.isFinite(Number(ms))) refuse({ what: "delay", owner: "sleep", given: String(ms) });
  return schedule("sleep", Number(ms)).wait.promise;
}

export const timerGlobals = {
  setTimeout(callback: (...args: unknown[]) => unknown, ms?: unknown, ...args: unknown[]): number {
    if (typeof callback !== "function") refuse({ what: "callback", owner: "setTimeout", given: typeof callback });
    const id = ++lastId;
    const timer = schedule("setTimeout", Number(ms) || 0);
    byId.set(id, timer);
    noted(after(timer.wait.promise, () => void (byId.delete(id) && callback(...args))));
    return id;
  },
  clearTimeout(id: unknown): void {
    const timer = byId.get(id);
    if (!timer) return;
    byId.delete(id);
    cancelWait(timer.wait);
    const index = timers.lastIndexOf(timer);
    if (index >= fired) timers.splice(index, 1);
  },
};

export function mayBeLeft<Id>(id: Id): Id {
  const timer = byId.get(id);
  if (timer) timer.wait.isLeftByChoice = true;
  return id;
}

/** Fires the next timer if it is due. Returns the time until there is one to fire. */
export function fireTimer(): number {
  const next = timers[fired];
  if (!next) return Infinity;
  const leftMs = next.dueMs - now();
  if (leftMs > 0) return leftMs;
  if (++fired * 2 > timers.length) {
    timers.splice(0, fired);
    fired = 0;
  }
  closeWait(next.wait);
  next.wait.resolve(undefined);
  return AGAIN;
}
