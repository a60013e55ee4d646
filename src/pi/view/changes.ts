// The files that a script changed, in one list, and how to get them back.
import { count, plural } from "../../base/text.ts";
import type { CodemodeDetails } from "../../extensions/codemode/details.ts";
import { nameOf } from "../file-names.ts";
import { type Canvas, fit, moreLine, paragraph } from "./kit.ts";

/** So few are named in the heading, as their rows are in view. */
const INLINE_FILES = 3;
const PREVIEW_FILES = 5;

export const lineCounts = ({ added, removed }: { added: number; removed: number }): string =>
  `+${count(added)} -${count(removed)}`;

export function changeLines(canvas: Canvas, details: Partial<CodemodeDetails>, isRunning: boolean): string[] {
  const { changes = [], calls = [] } = details;
  const { theme, expanded } = canvas;
  if (changes.length === 0) return [];
  const names = changes.map(({ path }) => nameOf(path, canvas.cwd));
  const hint = !isRunning && calls.some(({ canUndo }) => canUndo) ? " · /codemode undo" : "";
  if (changes.length <= INLINE_FILES) return paragraph(canvas, `Changed ${names.join(", ")}${hint}`, "muted");

  const total = (side: "added" | "removed") => changes.reduce((sum, change) => sum + change[side], 0);
  const totals = lineCounts({ added: total("added"), removed: total("removed") });
  const shown = expanded || changes.length <= PREVIEW_FILES + 1 ? changes : changes.slice(0, PREVIEW_FILES);
  return [
    ...paragraph(canvas, `Changed ${plural(changes.length, "file")} ${totals}${hint}`, "muted"),
    ...shown.map((change, index) => {
      // A file that is large or is not text has no counts.
      const counts = change.added + change.removed > 0 ? ` ${lineCounts(change)}` : "";
      const name = canvas.truncateToWidth(names[index] ?? "", Math.max(4, canvas.width - 2 - counts.length), "…");
      return fit(canvas, `  ${theme.fg("accent", name)}${theme.fg("dim", counts)}`);
    }),
    ...(shown.length < changes.length ? [moreLine(canvas, changes.length - shown.length, "more files")] : []),
  ];
}
