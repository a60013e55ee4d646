// The errors that a script gets for calling a global wrongly.
import { type Limits, theLimit } from "../base/limits.ts";
import type { Misuse } from "../vm/misuse.ts";

const FIXES: Record<string, string> = {
  Map: "Convert it with Object.fromEntries(map) or [...map].",
  Set: "Convert it with [...set].",
  Promise: "Add the missing await.",
  Error: "Pass its message.",
  RegExp: "Pass the pattern as a string.",
  BigInt: "Convert it with String() or Number().",
  Uint8Array: "Convert it with toBase64() or [...bytes].",
};

const STAND_INS = { RegExp: "the array that match() or exec() returns", performance: "Date.now()", crypto: "a tool" };

export function errorFor(misuse: Misuse, limits: Limits): Error {
  switch (misuse.what) {
    case "notData": {
      const { owner, type, path, number } = misuse;
      const what = number ?? `${/^[AEIO]/.test(type) ? "an" : "a"} ${type}`;
      const fix = Object.hasOwn(FIXES, type) ? ` ${FIXES[type]}` : "";
      return new TypeError(`${owner} takes JSON, which cannot carry ${what}${path && ` at ${path}`}.${fix}`);
    }
    case "tooDeep":
      return new RangeError(`A value is nested deeper than ${theLimit(limits, "nesting", "levels")}`);
    case "lacking":
      return new TypeError(`This engine lacks ${misuse.owner}.${misuse.name}. Use ${STAND_INS[misuse.owner]}.`);
    case "storeValue": {
      const advice = misuse.hasKeep ? "Use keep(key, value) for large data." : "Write large data to a file.";
      return new RangeError(`The value is over ${theLimit(limits, "storeValueChars", "characters")}. ${advice}`);
    }
    case "storeTotal": {
      const advice = "Delete keys with store(key, undefined).";
      return new RangeError(`The store would be over ${theLimit(limits, "storeTotalChars", "characters")}. ${advice}`);
    }
    case "storedKey":
      return new TypeError(
        `load would give the stored ${JSON.stringify(misuse.key)}. Keep the value under another key.`,
      );
    case "key":
      return new TypeError(`${misuse.owner} takes a string as its key, not ${misuse.given}`);
    case "delay":
      return new TypeError(`${misuse.owner} takes a number of milliseconds, not ${misuse.given}`);
    case "callback":
      return new TypeError(`${misuse.owner} takes a function. To pause, use await sleep(ms)`);
    case "noPayload": {
      const what = misuse.failed ? "failed" : "returned text, not JSON";
      return new TypeError(`${misuse.label} ${what}: ${JSON.stringify(misuse.start)}. The text is String(result)`);
    }
  }
}
