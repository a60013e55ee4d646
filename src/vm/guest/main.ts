// The guest's entry: starts the script, and decides when and how it has ended.
import type { Hooks } from "../hooks.ts";
import { AGAIN, type Ending, type GuestExports } from "../protocol.ts";
import { fitGlobalsToHost, fitGlobalsToScript } from "./globals.ts";
import { after } from "./intrinsics.ts";
import { traced } from "./language.ts";
import { loop } from "./loops.ts";
import { noted } from "./promises.ts";
import { failure, finish, run, unlessUnhandled } from "./run.ts";
import { fireTimer, mayBeLeft } from "./timers.ts";
import { calling } from "./tools.ts";
import { toPrintable, toSettledPrintable } from "./values.ts";
import { isWaiting, openCalls } from "./waits.ts";
import "./combinators.ts";
import "./console.ts";
import "./functions.ts";
import "./web/encoding.ts";
import "./web/intl.ts";
import "./web/structured-clone.ts";
import "./web/url.ts";

export { settle } from "./calls.ts";
export { errorFrom } from "./host.ts";

let outcome: Ending | undefined;
let endsInExpression = false;
let entryFailure: { thrown: unknown } | undefined;

function fail(thrown: unknown): void {
  outcome = failure("threw", thrown);
}

const hooks: Hooks = {
  noted,
  loop,
  calling,
  traced,
  watchdog: mayBeLeft,
  entry(result) {
    if (result instanceof Promise) after(result, undefined, (thrown) => (entryFailure = { thrown }));
    return result;
  },
  async last(value) {
    endsInExpression = true;
    const printed = await toSettledPrintable(await value, true);
    return run.printed || printed.tree === undefined ? undefined : value;
  },
};

async function main(script: (hooks: Hooks) => Promise<unknown>): Promise<void> {
  const value = await script(hooks);
  if (entryFailure) throw entryFailure.thrown;
  if (typeof value === "object")
    outcome = { how: "returned", value: await toSettledPrintable(value, endsInExpression) };
  else outcome = { how: "returned", value: value === undefined ? value : toPrintable(value) };
}

export const configure: GuestExports["configure"] = (settings) => {
  run.settings = settings;
  fitGlobalsToHost(settings.has);
};

export const start: GuestExports["start"] = (script, mayStore, usesTimers) => {
  fitGlobalsToScript(mayStore, usesTimers);
  if (typeof script === "function") after(main(script as never), undefined, fail);
  else fail(script);
};

/** As in Node, no timer or reply gets a turn while there are promise jobs, and those outlast the script's `return`. */
export const poll: GuestExports["poll"] = (jobsLeft) => {
  if (outcome?.how === "threw") finish(outcome);
  else if (jobsLeft) return AGAIN;
  else if (!isWaiting()) finish(unlessUnhandled(outcome ?? { how: "stalled" }));
  else if (outcome?.how === "returned") finish(unlessUnhandled({ ...outcome, open: openCalls() }));
  else return fireTimer();
  return AGAIN;
};

export const stop: GuestExports["stop"] = () => finish({ how: "stopped" });
