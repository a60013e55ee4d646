// Why a script failed, in the words that the model reads.
import type { McpResult } from "../base/content.ts";
import { type Limits, theLimit } from "../base/limits.ts";
import { clip, count, listSome, messageOf, plural } from "../base/text.ts";
import type { Catalog } from "../catalog/catalog.ts";
import { explainMcpResult, shapeOf } from "../catalog/shape.ts";
import { excerptAt, lineAt } from "../script/excerpt.ts";
import type { Mistake } from "../script/mistake.ts";
import type { Program } from "../script/program.ts";
import { undefinedNameIn } from "../script/runtime-advice.ts";
import { forHostWith } from "../script/unavailable.ts";
import { type Ending, MAX_REPORTED, type OpenCalls, ReplyKind, type Report, SCRIPT_FILE } from "../vm/protocol.ts";
import { type Reply, valueIn } from "../vm/reply.ts";
import { declaredFields } from "./replies.ts";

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

const MAX_SHAPES = 2;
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

export const sandboxFailure = (error: unknown): ScriptFailure => ({
  kind: "sandbox",
  message: `The sandbox failed: ${messageOf(error)}`,
});

const outOfMemory = (limits: Limits): ScriptFailure => ({
  kind: "script",
  message: `InternalError: out of memory, at ${theLimit(limits, "heapBytes", "bytes")}. Reduce data as it arrives rather than keep it all.`,
});

const shapeIn = (reply: Reply): string =>
  reply.kind === ReplyKind.mcpResult ? explainMcpResult(valueIn(reply) as McpResult) : shapeOf(valueIn(reply));

/** The message made specific, and followed by the shapes of the results that the failing value came from. */
async function explained(name: string, message: string, offset: number, context: FailureContext): Promise<string> {
  const { program, catalog, results } = context;
  const tool = catalog.find(undefinedNameIn(message) ?? "");
  const offsets = Array.from(results.keys(), (place) => offsetIn(program, place) ?? -1);
  const diagnosis = await program.diagnose({
    name,
    message,
    offset,
    tool: tool && catalog.nameOf(tool),
    results: offsets,
  });
  const seen = [...results.values()];
  const related = new Map(
    diagnosis?.related?.flatMap((index) => seen[index] ?? []).map((each) => [each.name, each.reply]),
  );
  const shapes = [...related].slice(0, MAX_SHAPES).map(([name, reply]) => `tools.${name} returned ${shapeIn(reply)}`);
  return [diagnosis?.message ?? message, ...shapes].join("\n");
}

async function thrownFailure(
  { how, error }: Ending & { how: "threw" | "unhandled" },
  context: FailureContext,
): Promise<ScriptFailure> {
  const { program, catalog, text } = context;
  const { name = "Uncaught", message: own = "a value that cannot be printed", stack, causes } = error;
  const offset = offsetIn(program, stack);
  const plain = [own, ...causes.map((cause) => `Caused by ${cause}`)].join("\n");
  // The error itself matters more than advice on it.
  const message = offset === undefined ? plain : await explained(name, plain, offset, context).catch(() => plain);
  const advice = how === "unhandled" ? "\nNothing handled this rejection: await the promise, or catch it." : "";
  return scriptFailure(errorText(name, message + advice, catalog), text, offset);
}

const toolOf = (label: string, catalog: Catalog) => catalog.find(label.replace(/^tools\./, ""));

/** A spare call that only reads was a prefetch, and may be left. */
function abandonedFailure(open: OpenCalls[], { program, text, catalog }: FailureContext): ScriptFailure | undefined {
  const isReadOnly = (label: string) => toolOf(label, catalog)?.annotations?.readOnlyHint === true;
  const calls = open.filter(({ label, isSpare }) => !(isSpare && isReadOnly(label)));
  if (!calls[0]) return undefined;
  const total = calls.reduce((sum, each) => sum + each.count, 0);
  const names = listSome([...new Set(calls.map(({ label }) => label))], MAX_REPORTED);
  const message = `The script ended before ${plural(total, "call")} did: ${names}. Add the missing await. forEach does not wait for async callbacks: use for...of, or await Promise.all(items.map(...)).`;
  return scriptFailure(message, text, offsetIn(program, calls[0].stack));
}

export async function failureOf(
  ending: Ending,
  context: FailureContext,
  heapWasFull: boolean,
): Promise<ScriptFailure | undefined> {
  // With a full heap the engine throws `null`, drops promise jobs or stops, as it has no room to do better.
  const isSymptom =
    "error" in ending
      ? /^(null|out of memory)$/.test(ending.error.message ?? "null")
      : /stopped|stalled/.test(ending.how);
  if (heapWasFull && isSymptom) return outOfMemory(context.limits);
  switch (ending.how) {
    case "returned":
      return ending.open && abandonedFailure(ending.open, context);
    case "threw":
    case "unhandled":
      return thrownFailure(ending, context);
    case "stalled":
      return {
        kind: "script",
        message: "The script awaits a promise that can never settle: no call or timer is pending.",
      };
    case "tooManyCalls":
      return { kind: "script", message: `The script passed ${theLimit(context.limits, "calls", "calls")}.` };
    case "stopped":
      return sandboxFailure("the VM stopped before the script ended.");
  }
}

const roundingNote = (digits: string): string =>
  `JSON.parse rounded ${clip(digits, 40)} to ${Number(digits)}. To keep such integers as strings, use an MCP result's json(), or the reviver (k, v, { source }) => /^-?\\d{16,}$/.test(source) ? source : v`;

/** What the script overlooked in its results. */
export function notesOf(report: Partial<Report>, { results, catalog }: FailureContext): string[] {
  const { unseen, missingFields = [], roundedInteger } = report;
  const wrongFields = missingFields.filter(({ label, field }) => {
    const tool = toolOf(label, catalog);
    return !tool || !Object.hasOwn(declaredFields(tool) ?? {}, field);
  });
  const { some = [], count: total = 0 } = unseen ?? {};
  return [
    ...some.map(({ label, text }) => `${label} failed, which the script never checked: ${text}`),
    ...(total > some.length ? [`${count(total - some.length)} more calls failed unchecked.`] : []),
    ...wrongFields.slice(0, MAX_REPORTED).map(({ label, stack, field }) => {
      const reply = results.get(stack)?.reply;
      return `The result of ${label} has no field ${JSON.stringify(field)}.${reply ? ` It is ${shapeIn(reply)}` : ""}`;
    }),
    ...(roundedInteger ? [roundingNote(roundedInteger)] : []),
  ];
}

export const failureText = ({ message, line, excerpt }: ScriptFailure): string =>
  line === undefined ? message : `${message}\n  at line ${line}: ${excerpt}`;
