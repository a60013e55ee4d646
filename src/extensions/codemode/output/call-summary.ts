// Tells the model what a script's calls did, in a few lines however many there were.
import { clip, count, listSome } from "../../../base/text.ts";
import type { CallLog, ToolCounts } from "../calls/log.ts";
import { type CallRecord, type Standing, standingOf } from "../calls/record.ts";

const MAX_NAMED_TOOLS = 8;
const LISTED_ARGUMENT_CHARS = 140;

const WORDS: Partial<Record<Standing, string>> = {
  done: "done",
  reused: "done earlier",
  unread: "done, but its result was refused",
  refused: "failed",
  unknown: "no answer, may have taken effect",
  interrupted: "cancelled, may have taken effect",
};
const EFFECT_STATES = Object.keys(WORDS) as Standing[];

function describe(call: CallRecord): string {
  const { name, subject, ending } = call;
  const exitCode = ending?.facts?.exitCode;
  return `- ${name} ${clip(subject, LISTED_ARGUMENT_CHARS)}: ${exitCode ? `exit code ${exitCode}` : WORDS[standingOf(call)]}`;
}

function countsLine(title: string, log: CallLog, amountOf: (tool: ToolCounts) => number): string[] {
  const tools = Array.from(log.counts.values(), (tool) => ({ name: tool.name, amount: amountOf(tool) }))
    .filter(({ amount }) => amount > 0)
    .sort((a, b) => b.amount - a.amount)
    .map(({ name, amount }) => `${name} ×${count(amount)}`);
  return tools.length > 0 ? [`${title}: ${listSome(tools, MAX_NAMED_TOOLS)}`] : [];
}

const amountIn = ({ standings }: ToolCounts, ...wanted: Standing[]): number =>
  wanted.reduce((sum, state) => sum + (standings[state] ?? 0), 0);

function effectLines(log: CallLog, states: Standing[]): string[] {
  const listed = log.listedEffects.filter((call) => states.includes(standingOf(call)));
  const unlisted = states.flatMap((state) =>
    countsLine(`- More, ${WORDS[state]}`, log, (tool) => {
      const shown = listed.filter((call) => standingOf(call) === state && call.name === tool.name);
      return tool.hasEffects ? amountIn(tool, state) - shown.length : 0;
    }),
  );
  return [...listed.map(describe), ...unlisted];
}

export function summarizeCalls(log: CallLog): string {
  if (log.counts.size === 0) return "No tool calls were made.";
  return [
    log.listedEffects.length > 0 ? "Calls with effects, which are not undone:" : "No call with effects ran.",
    ...effectLines(log, EFFECT_STATES),
    ...countsLine("Never started", log, (tool) => amountIn(tool, "unstarted")),
    ...countsLine("Refused before running", log, (tool) => amountIn(tool, "unsent")),
    ...countsLine("Read-only", log, (tool) => (tool.hasEffects ? 0 : amountIn(tool, "done", "reused"))),
    ...countsLine("Read-only, failed or cancelled", log, (tool) =>
      tool.hasEffects ? 0 : amountIn(tool, "refused", "unknown", "interrupted"),
    ),
  ].join("\n");
}

/** A script may choose to leave calls behind. If they had effects, its success does not speak for them. */
export function noteCallsLeft(log: CallLog): string[] {
  if (!log.counts.values().some((tool) => tool.hasEffects && amountIn(tool, "unknown", "interrupted", "unstarted") > 0))
    return [];
  const lines = [
    ...effectLines(log, ["unknown", "interrupted"]),
    ...countsLine("- Never started", log, (tool) => (tool.hasEffects ? amountIn(tool, "unstarted") : 0)),
  ];
  return [["The script left calls with effects unsettled:", ...lines].join("\n")];
}

export const reusedCalls = (log: CallLog): number =>
  log.counts.values().reduce((sum, tool) => sum + amountIn(tool, "reused"), 0);
