// Why a script failed, in the words that the model reads.

import type { McpResult } from "../base/content.ts";
import { type Limits, theLimit } from "../base/limits.ts";
import { count, plural } from "../base/text.ts";
import type { Catalog } from "../catalog/catalog.ts";
import { explainMcpResult, shapeOf } from "../catalog/shape.ts";
import { excerptAt, lineAt } from "../script/excerpt.ts";
import type { Mistake } from "../script/mistake.ts";
import type { Program } from "../script/program.ts";
import { explainRuntimeError } from "../script/runtime-advice.ts";
import { forHostWith } from "../script/unavailable.ts";
import { type Ending, ReplyKind, type Report, SCRIPT_FILE } from "../vm/protocol.ts";
import { type Reply, valueIn } from "../vm/reply.ts";

export interface ScriptFailure {
  kind: "script" | "timeout" | "aborted" | "sandbox";
  /** The cause and the fix. For a thrown error it starts with the error's name. */
  message: string;
  /** The script's own line, counted from 1, and its text. */
  line?: number;
  excerpt?: string;
}

export interface FailureContext {
  /** The script as it was written, types and all. */
  text: string;
  program: Program;
  catalog: Catalog;
  limits: Limits;
  /** The latest result at each place that calls a tool, by the stack there. */
  results: Map<string, { name: string; reply: Reply }>;
}

const FRAME = new RegExp(`${SCRIPT_FILE}(?::(\\d+)(?::(\\d+))?|@(\\d+))`);

function offsetIn(program: Program, stack: string): number | undefined {
  const [, line, column = 1, offset] = FRAME.exec(stack) ?? [];
  if (offset !== undefined) return Number(offset);
  return line === undefined ? undefined : program.locate(Number(line), Number(column));
}

function scriptFailure(message: string, text: string, offset: number | undefined): ScriptFailure {
  if (offset === undefined) return { kind: "script", message };
  return { kind: "script", message, line: lineAt(text, offset), excerpt: excerptAt(text, offset) };
}

const errorText = (name: string, message: string, catalog: Catalog): string =>
  `${name}: ${forHostWith((tool) => !!catalog.find(tool), message)}`;

export const mistakeFailure = ({ name, message, offset }: Mistake, text: string, catalog: Catalog): ScriptFailure =>
  scriptFailure(errorText(name, message, catalog), text, offset);

export const outOfMemory = (limits: Limits): ScriptFailure => ({
  kind: "script",
  message: `InternalError: out of memory, at ${theLimit(limits, "heapBytes", "bytes")}. Reduce data as it arrives rather than keep it all.`,
});

function thrownFailure(
  { how, error }: Ending & { how: "threw" | "unhandled" },
  context: FailureContext,
): ScriptFailure {
  const { program, catalog, text } = context;
  const offset = offsetIn(program, error.stack);
  const results = Array.from(context.results, ([stack, { name, reply }]) => ({
    label: `tools.${name}`,
    offset: offsetIn(program, stack) ?? -1,
    shape: () =>
      reply.kind === ReplyKind.mcpResult ? explainMcpResult(valueIn(reply) as McpResult) : shapeOf(valueIn(reply)),
  }));
  const message =
    offset === undefined
      ? error.message
      : explainRuntimeError({ ...error, offset, syntax: program.syntax, catalog, results });
  const advice = how === "unhandled" ? "\nNothing handled this rejection: await the promise, or catch it." : "";
  return scriptFailure(errorText(error.name, message + advice, catalog), text, offset);
}

function abandonedFailure({ calls, count: total }: Ending & { how: "abandoned" }, { program, text }: FailureContext) {
  const names = [...new Set(calls.map(({ label }) => label))].join(", ");
  const message = `The script ended before ${plural(total, "call")} did: ${names}. Add the missing await. forEach does not wait for async callbacks: use for...of, or await Promise.all(items.map(...)).`;
  return scriptFailure(message, text, offsetIn(program, calls[0]?.stack ?? ""));
}

export function failureOf(ending: Ending, context: FailureContext): ScriptFailure | undefined {
  switch (ending.how) {
    case "returned":
      return undefined;
    case "threw":
    case "unhandled":
      return thrownFailure(ending, context);
    case "abandoned":
      return abandonedFailure(ending, context);
    case "stalled":
      return {
        kind: "script",
        message: "The script awaits a promise that can never settle: no call or timer is pending.",
      };
    case "tooManyCalls":
      return { kind: "script", message: `The script passed ${theLimit(context.limits, "calls", "calls")}.` };
    case "stopped":
      return { kind: "sandbox", message: "The sandbox failed: the VM stopped before the script ended." };
  }
}

/** What the script overlooked in its results. */
export function notesOf({
  uncheckedErrors = [],
  uncheckedErrorCount = 0,
  missingFields = [],
}: Partial<Report>): string[] {
  const unlisted = uncheckedErrorCount - uncheckedErrors.length;
  return [
    ...uncheckedErrors.map(({ label, text }) => `${label} returned isError, which the script never checked: ${text}`),
    ...(unlisted > 0 ? [`${count(unlisted)} more results had an unchecked isError.`] : []),
    ...missingFields.map(
      ({ label, field, shape }) => `The result of ${label} has no field ${JSON.stringify(field)}. It is ${shape}`,
    ),
  ];
}

export const failureText = ({ message, line, excerpt }: ScriptFailure): string =>
  line === undefined ? message : `${message}\n  at line ${line}: ${excerpt}`;
