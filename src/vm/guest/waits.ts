// Everything that the script is waiting for, and whether it chose to stop waiting.
import { type OpenCalls, PromiseState } from "../protocol.ts";
import { stateOf } from "./host.ts";
import { after, capture, captured, create, NativeError, NativePromise, pinned, valuesOf } from "./intrinsics.ts";
import { awaitedPlaces, noted, PLACE, untaken } from "./promises.ts";

export interface Wait extends PromiseWithResolvers<unknown> {
  label: string;
  stack: string;
  isLeftByChoice?: true;
  /** Whether a losing task may own this wait. No engine hook tells, so this follows which result led to which call. */
  inLosingTask?: boolean;
}

/** By their promises, the calls and timers that have not settled. */
const open = pinned(new Map<unknown, Wait>());
/** Losers of a race (or `any`, or a failed `all`) that were still pending and are not themselves calls. */
const losingTasks = pinned(new Set<unknown>());
/** The wait whose result the running code is reacting to. */
let current: Wait | undefined;

export function openWait(label: string, stack = new NativeError().stack as string): Wait {
  const promise: Promise<unknown> & { [PLACE]?: string } = new NativePromise(capture);
  const wait: Wait = { label, stack, promise, resolve: captured.resolve, reject: captured.reject };
  promise[PLACE] = stack;
  if (current?.inLosingTask) wait.inLosingTask = true;
  open.set(noted(promise), wait);
  return wait;
}

export const cancelWait = (wait: Wait): void => void open.delete(wait.promise);

/** Call just before settling it. */
export function closeWait(wait: Wait): void {
  open.delete(wait.promise);
  current = wait;
}

export const isWaiting = (): boolean => open.size > 0;

/** Notes that a combinator has settled without needing the rest of `inputs`, which it empties, and passes on its outcome. */
export function leaveBehind(inputs: unknown[], outcome: unknown): unknown {
  if (open.size > 0) leaveOpen(inputs);
  inputs.length = 0;
  return outcome;
}

function leaveOpen(inputs: unknown[]): void {
  const tasks = losingTasks.size;
  for (const input of inputs) {
    const wait = open.get(input);
    if (wait) wait.isLeftByChoice = true;
    else if (stateOf(input) === PromiseState.pending) {
      const forget = () => losingTasks.delete(input);
      losingTasks.add(input);
      after(input, forget, forget);
    }
  }
  if (losingTasks.size === tasks) return;
  open.forEach((wait) => {
    wait.inLosingTask ||= !untaken.has(wait.promise);
  });
}

/** The waits that are still open although no combinator left them, by place. */
export function openCalls(): OpenCalls[] {
  const groups: Record<string, OpenCalls> = create(null);
  open.forEach(({ label, stack, promise, isLeftByChoice, inLosingTask }) => {
    const isTaken = !untaken.has(promise);
    if (isLeftByChoice || (isTaken && inLosingTask && losingTasks.size > 0)) return;
    const isSpare = !isTaken && stack in awaitedPlaces;
    const key = `${isSpare}${label}${stack}`;
    groups[key] ??= { label, stack, isSpare, count: 0 };
    groups[key].count++;
  });
  return valuesOf(groups);
}
