// The guest's line to the outside. The build wraps the guest in a function whose parameter is `hostImports`.
import type { Misuse } from "../misuse.ts";
import type { ErrorInfo, GuestImports, Question } from "../protocol.ts";
import { install } from "./intrinsics.ts";

declare const hostImports: GuestImports;

export const { send, end, arrivals, stateOf, resultOf, lent } = hostImports;

const ERROR_TYPES: Record<string, ErrorConstructor> = { RangeError, SyntaxError, TypeError };

export function errorFrom({ name, message }: ErrorInfo): Error {
  const error = new (ERROR_TYPES[name] ?? Error)(message);
  if (error.name !== name) install(error, { name });
  return error;
}

export function ask<Value>(question: Question): Value {
  const answer = hostImports.ask({ type: "ask", question });
  if (!answer) throw new Error("The script has ended");
  if ("error" in answer) throw errorFrom(answer.error);
  return answer.value as Value;
}

/** Throws the host's error for it. */
export const refuse = (misuse: Misuse): never => ask<never>({ about: "misuse", misuse });
