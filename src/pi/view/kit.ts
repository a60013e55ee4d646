import type * as agent from "@earendil-works/pi-coding-agent";
import type * as tui from "@earendil-works/pi-tui";
import { inert } from "../../base/terminal.ts";
import { count } from "../../base/text.ts";

/** The parts of Pi that the view draws with. entry.ts passes them in. */
export type Kit = Pick<typeof agent, "highlightCode" | "renderDiff"> &
  Pick<typeof tui, "truncateToWidth" | "visibleWidth" | "wrapTextWithAnsi">;

/** Everything that one drawing of a call needs. */
export interface Canvas extends Kit {
  theme: agent.Theme;
  width: number;
  expanded: boolean;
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
