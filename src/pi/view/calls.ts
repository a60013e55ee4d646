// The calls: a row for each while they are few, and counts by tool around those that need a look when they are many.
import { isObject, tryParseJson } from "../../base/json.ts";
import { compact, count, duration, oneLine, plural } from "../../base/text.ts";
import {
  type CallRow,
  type CallStatus,
  type CodemodeDetails,
  callsIn,
  type ToolTally,
} from "../../extensions/codemode/details.ts";
import { nameOf } from "../file-names.ts";
import { lineCounts } from "./changes.ts";
import { type Canvas, displayed, fit, lastLines, moreLine, paragraph, wholeSeconds } from "./kit.ts";

const PREVIEW_ROWS = 8;
const PREVIEW_TOOLS = 6;
const UNFOLDED_CALLS = 4;
const PREVIEW_OF_EACH_STATUS = 3;
const MAIN_KEYS = ["command", "pattern", "path", "query", "url", "name", "title", "id"];
const MARKS = {
  running: ["●", "warning"],
  ok: ["✓", "success"],
  error: ["✗", "error"],
  cancelled: ["⊘", "muted"],
} as const;

const mark = ({ theme }: Canvas, status: CallStatus): string => {
  const [symbol, color] = MARKS[status] ?? MARKS.cancelled;
  return theme.fg(color, symbol);
};

const shortName = (name: string): string => oneLine(displayed(name)).replace(/^mcp__(.+?)__/, "$1/");

export const dollars = (cost: number): string => `$${cost.toFixed(cost < 0.01 ? 4 : 2)}`;

function mainArgument(args: string): string {
  // A preview may be cut in the middle of a string.
  const value = tryParseJson(args) ?? tryParseJson(`${args}"}`);
  if (!isObject(value)) return args;
  const main = MAIN_KEYS.map((key) => value[key]).find((each) => typeof each === "string" || typeof each === "number");
  return main !== undefined ? String(main) : args === "{}" ? "" : args;
}

function factsOf(row: CallRow, { expanded, now }: Canvas): string {
  const { bytes, exitCode, cost, durationMs, reused, lines, retryAt, status } = row;
  if (status === "running" && retryAt) return `rate limit, again in ${wholeSeconds(retryAt - now)}`;
  const facts = [
    lines ? lineCounts(lines) : bytes !== undefined && `${compact(bytes)}B`,
    exitCode !== undefined && (exitCode !== 0 || expanded) && `exit ${exitCode}`,
    !!cost && dollars(cost),
    reused ? "reused" : durationMs !== undefined && duration(durationMs),
  ];
  return facts.filter(Boolean).join(" ");
}

function rowLines(canvas: Canvas, row: CallRow): string[] {
  const { theme, width, expanded, visibleWidth, truncateToWidth } = canvas;
  const facts = factsOf(row, canvas);
  const argument = row.path ? nameOf(row.path, canvas.cwd) : oneLine(displayed(mainArgument(row.args ?? "")));
  const lead = `${mark(canvas, row.status)} ${theme.fg("toolTitle", shortName(row.name))}`;
  const room = Math.max(4, width - (facts ? facts.length + 1 : 0));
  const whole = argument ? `${lead} ${theme.fg("accent", argument)}` : lead;
  const wraps = expanded && argument !== "" && visibleWidth(whole) > room;
  const line = fit(
    canvas,
    truncateToWidth(wraps ? lead : whole, room, "…") + (facts ? ` ${theme.fg("dim", facts)}` : ""),
  );
  const error = row.error ?? "";
  const tail = row.status === "running" ? lastLines(canvas, row.tail ?? "", "  ") : [];
  if (!expanded)
    return error && !row.exitCode
      ? [line, fit(canvas, `  ${theme.fg("error", oneLine(displayed(error)))}`)]
      : [line, ...tail];
  return [
    line,
    ...(wraps ? paragraph(canvas, argument, "accent", "  ") : []),
    ...tail,
    ...(error ? paragraph(canvas, error, "error", "  ") : []),
    ...(row.diff
      ? canvas
          .wrapTextWithAnsi(canvas.renderDiff(displayed(row.diff)), Math.max(1, width - 2))
          .map((each) => `  ${each}`)
      : []),
  ];
}

function tallyLine(canvas: Canvas, tally: ToolTally): string {
  const { theme } = canvas;
  const status = tally.running ? "running" : tally.error ? "error" : tally.ok ? "ok" : "cancelled";
  const rest = [
    tally.running > 0 && theme.fg("warning", `${count(tally.running)} running`),
    tally.error > 0 && theme.fg("error", `${count(tally.error)} failed`),
    tally.cancelled > 0 && theme.fg("muted", `${count(tally.cancelled)} cancelled`),
  ].filter(Boolean);
  return fit(
    canvas,
    `${mark(canvas, status)} ${theme.fg("toolTitle", shortName(tally.name))} ×${count(callsIn(tally))} ${rest.join(", ")}`.trimEnd(),
  );
}

/** A tool's few calls, or the count of its many with those that are running or have failed. */
function toolLines(canvas: Canvas, tally: ToolTally, rows: CallRow[]): string[] {
  if (rows.length === callsIn(tally) && rows.length <= UNFOLDED_CALLS)
    return rows.flatMap((row) => rowLines(canvas, row));
  const having = (status: CallStatus) => rows.filter((row) => row.status === status).slice(0, PREVIEW_OF_EACH_STATUS);
  const inner = { ...canvas, width: Math.max(1, canvas.width - 2) };
  const notable = [...having("running"), ...having("error")].flatMap((row) => rowLines(inner, row));
  return [tallyLine(canvas, tally), ...notable.map((line) => `  ${line}`)];
}

/** Pi's built-in records rows alone. */
function talliesOf({ calls = [], tallies }: Partial<CodemodeDetails>): ToolTally[] {
  if (tallies) return tallies;
  const byName = new Map(calls.map(({ name }) => [name, { name, running: 0, ok: 0, error: 0, cancelled: 0 }]));
  for (const { name, status } of calls) (byName.get(name) as ToolTally)[status]++;
  return [...byName.values()];
}

export const totalCalls = (details: Partial<CodemodeDetails>): number =>
  talliesOf(details).reduce((sum, tally) => sum + callsIn(tally), 0);

export function callLines(canvas: Canvas, details: Partial<CodemodeDetails>): string[] {
  const { calls = [] } = details;
  const total = totalCalls(details);
  const rows = (shown: CallRow[]) => shown.flatMap((row) => rowLines(canvas, row));
  if (total <= PREVIEW_ROWS && total === calls.length) return rows(calls);

  const tallies = talliesOf(details);
  if (canvas.expanded) {
    const unlisted = total - calls.length;
    const note =
      unlisted > 0 ? [fit(canvas, canvas.theme.fg("muted", `... (${plural(unlisted, "more call")} not kept)`))] : [];
    return [...tallies.map((tally) => tallyLine(canvas, tally)), "", ...rows(calls), ...note];
  }
  const byTool = Map.groupBy(calls, ({ name }) => name);
  const tools = tallies
    .toSorted((a, b) => Math.sign(b.error + b.running) - Math.sign(a.error + a.running))
    .slice(0, PREVIEW_TOOLS);
  return [
    ...tools.flatMap((tally) => toolLines(canvas, tally, byTool.get(tally.name) ?? [])),
    ...(tallies.length > tools.length ? [moreLine(canvas, tallies.length - tools.length, "more tools")] : []),
  ];
}
