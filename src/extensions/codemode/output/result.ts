// The tool's result: the output, then whatever the model must know about how the script went.
import type { ToolResult, Usage } from "../../../api/extension.ts";
import { textBlock, textOf } from "../../../base/content.ts";
import { theLimit, tokensIn } from "../../../base/limits.ts";
import type { Settings } from "../../../base/settings.ts";
import { clip, clipMiddle } from "../../../base/text.ts";
import { failureText } from "../../../sandbox/failure.ts";
import type { RunResult } from "../../../sandbox/run.ts";
import type { ScriptOptions } from "../../../script/options.ts";
import type { CallLog } from "../calls/log.ts";
import type { CodemodeDetails } from "../details.ts";
import { RESUME_ADVICE } from "../resume/texts.ts";
import { layOut } from "./blocks.ts";
import { noteCallsLeft, summarizeCalls } from "./call-summary.ts";

/** Of each source, so that none crowds out a warning of another. */
const MAX_NOTES = 8;
const NOTE_CHARS = 1500;

export interface Finished {
  run: RunResult;
  log: CallLog;
  options: ScriptOptions;
  settings: Settings;
  notes: string[];
  usage?: Usage;
  offersResume?: boolean;
  keepOutput?(text: string): string | undefined;
  startedAt: number;
}

export function resultOf(finished: Finished): ToolResult<CodemodeDetails> {
  const { run, log, options, settings, usage } = finished;
  const { limits, isPlain, savesFiles } = settings;
  const mostTokens = Math.max(limits.shownTokens, settings.raisesBudget ? limits.maxShownTokens : 0);
  const tokens = Math.min(options.maxOutputTokens ?? limits.shownTokens, mostTokens);
  const layout = layOut(isPlain ? run.output.filter((item) => !("stderr" in item)) : run.output, {
    limits,
    tokens,
    isPlain,
    savesFiles,
    keep: finished.keepOutput,
  });
  if (settings.raisesBudget && (options.maxOutputTokens ?? 0) > tokens)
    layout.notes.push(`max_output_tokens was lowered to ${theLimit(limits, "maxShownTokens", "tokens")}.`);

  const aboutCalls = run.failure ? [] : settings.alwaysSummarizes ? [summarizeCalls(log)] : noteCallsLeft(log);
  const notes = [
    ...layout.notes,
    ...finished.notes.slice(0, MAX_NOTES),
    ...aboutCalls,
    ...run.notes.slice(0, MAX_NOTES),
  ].map((note) => clip(note, NOTE_CHARS).toWellFormed());
  const failure = run.failure && {
    kind: run.failure.kind,
    line: run.failure.line,
    text: clipMiddle(failureText(run.failure), limits.errorChars).toWellFormed(),
    calls: summarizeCalls(log).toWellFormed(),
    ...(finished.offersResume && { canResume: true }),
  };
  const closing = [
    ...notes.map((note) => `Note: ${note}`),
    ...(failure ? [`Script error:\n${failure.text}`, failure.calls] : []),
    ...(finished.offersResume ? [RESUME_ADVICE] : []),
  ];
  const seconds = ((performance.now() - finished.startedAt) / 1000).toFixed(1);
  const header = `Script ${failure ? "failed" : "completed"}\nWall time ${seconds} seconds\nOutput:\n`;
  const output = layout.content.filter((block) => block.type !== "text" || block.text !== "" || isPlain);
  const content = isPlain
    ? output
    : [textBlock(header), ...output, ...(closing.length > 0 ? [textBlock(`\n${closing.join("\n")}`)] : [])];

  const details = log.details();
  details.tokens = { returned: details.tokens?.returned ?? 0, shown: tokensIn(textOf(content).length) };
  if (layout.fullOutputPath) details.fullOutputPath = layout.fullOutputPath;
  if (run.unseenFailures > 0) details.unseenFailures = run.unseenFailures;
  if (run.exitCode !== undefined) details.exitCode = run.exitCode;
  if (usage) details.cost = usage.cost.total;
  if (notes.length > 0) details.notes = notes;
  if (failure) details.failure = failure;
  return { content, details, ...(usage && { usage }), ...(failure && { isError: true }) };
}
