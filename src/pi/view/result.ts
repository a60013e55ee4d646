// What a script did: its calls, the files it changed, its output, why it failed, and a footer of totals.
import { textOf, textsOf } from "../../base/content.ts";
import { compact, duration, head, plural } from "../../base/text.ts";
import type { CodemodeDetails } from "../../extensions/codemode/details.ts";
import { callLines, dollars, totalCalls } from "./calls.ts";
import { changeLines } from "./changes.ts";
import { type Canvas, lastLines, moreLine, paragraph, wholeSeconds } from "./kit.ts";

const PREVIEW_LINES = 5;
const HEADER = /^Script (completed|failed)\nWall time [\d.]+ seconds\nOutput:\n$/;

export interface ResultState {
  content: unknown[];
  details: Partial<CodemodeDetails>;
  isPartial: boolean;
  isError: boolean;
  durationMs: number | undefined;
}

/** The text without the header, and without the closing block where the details hold the same. */
function outputOf({ content, details }: ResultState): string {
  const start = HEADER.test(textsOf(content)[0] ?? "") ? 1 : 0;
  const end = details.failure || details.notes ? -1 : undefined;
  return textOf(content.slice(start, end))
    .replace(/^<console_output>\n([\s\S]*)\n<\/console_output>$/m, "$1")
    .trimEnd();
}

function preview(canvas: Canvas, text: string, color: Parameters<typeof paragraph>[2], most: number): string[] {
  if (!text) return [];
  if (canvas.expanded) return paragraph(canvas, text, color);
  // Only what can show is wrapped, and the rest is counted roughly.
  const start = head(text, 2 * canvas.width * (most + 1));
  const lines = paragraph(canvas, start, color);
  const unwrapped = start === text ? [] : text.slice(start.length).split("\n");
  const hidden =
    lines.length - most + unwrapped.reduce((sum, line) => sum + Math.max(1, Math.ceil(line.length / canvas.width)), 0);
  return hidden > 1 || start !== text ? [...lines.slice(0, most), moreLine(canvas, hidden, "more lines")] : lines;
}

function footer(canvas: Canvas, { details, durationMs, isPartial }: ResultState): string[] {
  const { tokens, progress, calls = [] } = details;
  const total = totalCalls(details);
  const cost = details.cost ?? calls.reduce((sum, row) => sum + (row.cost ?? 0), 0);
  const running = progress ? `running for ${wholeSeconds(canvas.now - progress.startedAt)}` : "running";
  const parts = [
    total > 0 && plural(total, "call"),
    isPartial ? running : durationMs !== undefined && duration(durationMs),
    cost > 0 && dollars(cost),
    tokens &&
      total > 0 &&
      `${compact(tokens.returned)} ${tokens.returned === 1 ? "token" : "tokens"} from tools${tokens.shown === undefined ? "" : `, ${compact(tokens.shown)} to the model`}`,
  ].filter(Boolean);
  return parts.length > 0 ? paragraph(canvas, parts.join(" · "), "muted") : [];
}

export function resultLines(canvas: Canvas, state: ResultState): string[] {
  const { failure, progress, notes = [] } = state.details;
  const blocks = [
    callLines(canvas, state.details),
    changeLines(canvas, state.details, state.isPartial),
    state.isPartial
      ? lastLines(canvas, progress?.output ?? "")
      : preview(canvas, outputOf(state), state.isError && !failure ? "error" : "toolOutput", PREVIEW_LINES),
    notes.flatMap((note) => preview(canvas, note, "warning", 3)),
    failure ? [...preview(canvas, failure.text, "error", 6), ...preview(canvas, failure.calls, "warning", 6)] : [],
    footer(canvas, state),
  ];
  return blocks.flatMap((lines) => (lines.length > 0 ? ["", ...lines] : []));
}
