// The guest's entry: starts the script, and decides when and how it has ended.
import { type Hooks, withoutInsertions } from "../../script/hooks.ts";
import { ENDED, type Ending, type GuestExports, type RunSettings } from "../protocol.ts";
import { after, install, NativeError, sourceOf } from "./intrinsics.ts";
import { handled, raised, unhandled } from "./rejections.ts";
import { finish, run } from "./run.ts";
import { fireTimer, mayBeLeft, timerGlobals } from "./timers.ts";
import { calling } from "./tools.ts";
import { toPrintable, toSettledPrintable } from "./values.ts";
import { abandonedWaits, isWaiting } from "./waits.ts";
import "./console.ts";
import "./globals.ts";
import "./language.ts";
import "./sort.ts";
import "./web/encoding.ts";
import "./web/intl.ts";
import "./web/structured-clone.ts";
import "./web/url.ts";

export { settle } from "./calls.ts";
export { errorFrom } from "./host.ts";

const MAX_NAMED_CALLS = 5;
const { stringify } = JSON;

let outcome: Ending | undefined;
let polledSinceOutcome = false;

function failure(how: "threw" | "unhandled", thrown: unknown): Ending {
  try {
    if (thrown instanceof NativeError) {
      const causes = thrown instanceof AggregateError ? thrown.errors.slice(0, 3) : thrown.cause ? [thrown.cause] : [];
      const message = [thrown.message, ...causes.map((cause) => `Caused by ${cause}`)].join("\n");
      return { how, error: { name: String(thrown.name), message, stack: String(thrown.stack) } };
    }
    const message = typeof thrown === "object" ? stringify(thrown) : String(thrown);
    return { how, error: { name: "Uncaught", message, stack: "" } };
  } catch {
    return { how, error: { name: "Uncaught", message: "a value that cannot be printed", stack: "" } };
  }
}

function fail(thrown: unknown): void {
  outcome = failure("threw", thrown);
}

let entryFailure: { thrown: unknown } | undefined;

const hooks: Hooks = {
  caught: handled,
  escaped: raised,
  calling,
  watchdog: mayBeLeft,
  entry(result) {
    if (result instanceof Promise) after(result, undefined, (thrown) => (entryFailure = { thrown }));
    return result;
  },
  async last(value) {
    const printed = await toSettledPrintable(await value);
    return run.printed || printed.tree === undefined ? undefined : value;
  },
};

install(Function.prototype, {
  // Scripts send functions as text to tools that run them, where the hooks do not exist.
  toString(this: unknown) {
    return withoutInsertions(sourceOf(this));
  },
});

async function main(script: (hooks: Hooks) => Promise<unknown>): Promise<void> {
  const value = await script(hooks);
  if (entryFailure) throw entryFailure.thrown;
  if (typeof value === "object") outcome = { how: "returned", value: await toSettledPrintable(value) };
  else outcome = { how: "returned", value: value === undefined ? value : toPrintable(value) };
}

export const start: GuestExports["start"] = (script, settings: RunSettings) => {
  run.settings = settings;
  if (!settings.models) Reflect.deleteProperty(globalThis, "models");
  if (settings.timers) install(globalThis, timerGlobals);
  if (typeof script === "function") after(main(script as never), undefined, fail);
  else fail(script);
};

/** A script that returned has still failed if it left an error or a call behind. */
function verdict(ending: Ending): Ending {
  if (ending.how === "threw") return ending;
  if (unhandled.size > 0) return failure("unhandled", unhandled.values().next().value);
  if (!isWaiting()) return ending;
  const calls = abandonedWaits();
  return calls.length > 0 ? { how: "abandoned", calls: calls.slice(0, MAX_NAMED_CALLS), count: calls.length } : ending;
}

export const poll: GuestExports["poll"] = (jobsLeft) => {
  if (outcome && jobsLeft && !polledSinceOutcome) {
    polledSinceOutcome = true;
    return 0;
  }
  if (outcome || (!jobsLeft && !isWaiting())) {
    finish(verdict(outcome ?? { how: "stalled" }));
    return ENDED;
  }
  const waitMs = fireTimer();
  return jobsLeft ? 0 : waitMs;
};

export const stop: GuestExports["stop"] = () => finish({ how: "stopped" });
