// The globals that codemode itself gives a script. globals.d.ts in the package's root declares them for editors.
import { LOOKUPS, MODEL_METHODS, type ServiceName } from "../protocol.ts";
import { callService, isCallbackCall } from "./calls.ts";
import { ask, refuse, send } from "./host.ts";
import { install, installGetter } from "./intrinsics.ts";
import { halt, run, unlessUnhandled } from "./run.ts";
import { sleep } from "./timers.ts";
import { asToolList } from "./tool-list.ts";
import { tools } from "./tools.ts";
import { toData, toPrintable } from "./values.ts";

const checkedKey = (key: unknown, owner: string): string =>
  typeof key === "string" ? key : refuse({ what: "key", owner, given: typeof key });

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
  exit: () => halt(unlessUnhandled({ how: "returned" })),
  load: (key: unknown) => ask({ about: "load", key: checkedKey(key, "load") }),
  store: (key: unknown, value: unknown) =>
    void ask({ about: "store", key: checkedKey(key, "store"), value: toData(value, "store") }),
});

installGetter(globalThis, "ALL_TOOLS", () => {
  const ALL_TOOLS = asToolList(ask({ about: "allTools" }));
  install(globalThis, { ALL_TOOLS });
  return ALL_TOOLS;
});

function services(prefix: string, names: readonly ServiceName[]): object {
  return Object.fromEntries(
    names.map((name) => [name, (...args: unknown[]) => callService(name, prefix + name, args)]),
  );
}

install(globalThis, { ...services("", LOOKUPS), models: services("models.", MODEL_METHODS) });
