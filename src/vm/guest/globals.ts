// The globals that codemode itself gives a script. globals.d.ts in the package's root declares them for editors.
import { LOOKUPS, MODEL_METHODS, type RunSettings, type ServiceName } from "../protocol.ts";
import { callService, isCallbackCall } from "./calls.ts";
import { ask, send } from "./host.ts";
import { install, installGetter } from "./intrinsics.ts";
import { failure, halt, run, unlessUnhandled } from "./run.ts";
import { keep, load, store } from "./store.ts";
import { sleep, timerGlobals } from "./timers.ts";
import { asToolList } from "./tool-list.ts";
import { tools } from "./tools.ts";
import { toData, toPrintable } from "./values.ts";

install(globalThis, {
  tools,
  sleep,
  text(...values: unknown[]) {
    if (values.length <= 1 || isCallbackCall(values)) send({ type: "text", value: toPrintable(values[0]) });
    else for (const value of values) send({ type: "text", value: toPrintable(value) });
    run.printed = true;
  },
  image(value: unknown) {
    ask({ about: "image", value: toData(value, "image") });
    run.printed = true;
  },
  exit(given: unknown) {
    const code = typeof given === "string" && /^\s*-?\d+\s*$/.test(given) ? Number(given) : given;
    if (typeof code === "string" || code instanceof Error)
      halt(failure("threw", typeof code === "string" ? new Error(code) : code));
    // A code that is out of range must not come out as success.
    const exitCode = typeof code === "number" ? code & 255 || +(code !== 0) : undefined;
    halt(unlessUnhandled({ how: "returned", exitCode }));
  },
  load,
});

/** A global that is fetched when the script first reads it. */
function installLazily(name: string, fetch: () => unknown): void {
  installGetter(globalThis, name, () => {
    const value = fetch();
    install(globalThis, { [name]: value });
    return value;
  });
}

installLazily("ALL_TOOLS", () => asToolList(ask({ about: "allTools" })));

function services(prefix: string, names: readonly ServiceName[]): object {
  return Object.fromEntries(
    names.map((name) => [name, (...args: unknown[]) => callService(name, prefix + name, args)]),
  );
}

install(globalThis, { ...services("", LOOKUPS), models: services("models.", MODEL_METHODS), store, keep });
installLazily("input", () => ask({ about: "input" }));

const optional: { [name in keyof RunSettings["has"] | "store"]?: unknown } = globalThis as never;

export function fitGlobalsToHost(has: RunSettings["has"]): void {
  if (!has.keep) delete optional.keep;
  if (!has.models) delete optional.models;
  if (!has.input) delete optional.input;
}

export function fitGlobalsToScript(mayStore: number, usesTimers: number): void {
  if (!mayStore) delete optional.store;
  if (usesTimers) install(globalThis, timerGlobals);
}
