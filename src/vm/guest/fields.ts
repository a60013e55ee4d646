// Notes the fields that a script reads from a result which does not have them.
import type { Report } from "../protocol.ts";
import { create, pinned, setPrototypeOf } from "./intrinsics.ts";
import { reportAtEnd } from "./run.ts";
import type { Wait } from "./waits.ts";

/** The host leaves out those that the tool declares as optional, and names a few of the rest. */
const MAX_FIELDS = 50;
const PLAIN = Object.prototype;

/** By tool and field. `null` marks a field that some result had: it is optional, and no wrong guess. */
const missing = pinned(new Map<string, Report["missingFields"][number] | null>());

function reportMissing(report: Partial<Report>): void {
  report.missingFields = [...missing.values()].filter((entry) => entry !== null).slice(0, MAX_FIELDS);
}

export function noteRead({ label, stack }: Wait, field: string | symbol, isFound: boolean): void {
  // The language looks for these two on any object.
  if (typeof field !== "string" || field === "then" || field === "toJSON") return;
  const key = `${label} ${field}`;
  if (isFound) missing.set(key, null);
  else if (!missing.has(key)) missing.set(key, { label, stack, field });
  reportAtEnd(reportMissing);
}

/** For the result of a tool that declares its fields. Only a read that finds no field of its own gets this far. */
export function asRecord(result: object, wait: Wait): object {
  const get = (target: object, field: string | symbol, receiver: unknown) => {
    if (!(field in PLAIN)) noteRead(wait, field, false);
    return Reflect.get(target, field, receiver);
  };
  return setPrototypeOf(result, new Proxy(create(PLAIN), { get }));
}
