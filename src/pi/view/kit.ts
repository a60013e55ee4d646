import type * as agent from "@earendil-works/pi-coding-agent";
import type * as tui from "@earendil-works/pi-tui";
import { inert } from "../../base/terminal.ts";
import { count, duration } from "../../base/text.ts";

const [TAIL_LINES, EXPANDED_TAIL_LINES] = [5, 20];

/** The parts of Pi that the view draws with. entry.ts passes them in. */
export type Kit = Pick<typeof agent, "highlightCode" | "renderDiff"> &
  Pick<typeof tui, "truncateToWidth" | "visibleWidth" | "wrapTextWithAnsi">;

/** Everything that one drawing of a call needs. */
export interface Canvas extends Kit {
  theme: agent.Theme;
  cwd: string;
  width: number;
  expanded: boolean;
  /** In milliseconds since 1970. */
  now: number;
  /** Such as "ctrl+o to expand", already styled. */
  expandHint: string;
}

export const displayed = (text: string): string => inert(text).replaceAll("\t", "   ");

export const fit = ({ truncateToWidth, width }: Canvas, line: string): string => truncateToWidth(line, width, "…");

export function moreLine(canvas: Canvas, amount: number, what: string): string {
  const { theme, expandHint } = canvas;
  const noun = amount === 1 ? what.replace(/s$/, "") : what;
  return fit(canvas, `${theme.fg("muted", `... (${count(amount)} ${noun},`)} ${expandHint}${theme.fg("muted", ")")}`);
}

/** A stranger's text, wrapped to the width under an indent. */
export function paragraph(canvas: Canvas, text: string, color: agent.ThemeColor, indent = ""): string[] {
  const lines = canvas.wrapTextWithAnsi(displayed(text), Math.max(1, canvas.width - indent.length));
  return lines.map((line) => indent + canvas.theme.fg(color, line));
}

/** The end of text that is still coming, a line to a row, so that the view does not jump. */
export function lastLines(canvas: Canvas, text: string, indent = ""): string[] {
  const lines = text
    .trimEnd()
    .split(/\r*\n/)
    .slice(canvas.expanded ? -EXPANDED_TAIL_LINES : -TAIL_LINES);
  // A progress bar draws over its line.
  const latest = (line: string) => displayed(line.slice(line.lastIndexOf("\r") + 1));
  return text.trim() ? lines.map((line) => fit(canvas, indent + canvas.theme.fg("toolOutput", latest(line)))) : [];
}

/** For a time that ticks: 7s, 1m 5s. */
export const wholeSeconds = (ms: number): string =>
  duration(Math.max(1, Math.round(ms / 1000)) * 1000).replace(".0", "");
