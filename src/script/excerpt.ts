import { head } from "../base/text.ts";

const EXCERPT_CHARS = 160;

export const lineAt = (text: string, offset: number): number => text.slice(0, offset).split("\n").length;

/** The line that holds `offset`, or the part of a long line around it. */
export function excerptAt(text: string, offset: number): string {
  const lineStart = offset > 0 ? text.lastIndexOf("\n", offset - 1) + 1 : 0;
  const line = text.slice(lineStart).split("\n", 1)[0] ?? "";
  const start = line.trim().length > EXCERPT_CHARS ? Math.max(0, offset - lineStart - EXCERPT_CHARS / 2) : 0;
  const rest = line.slice(start).trim();
  return `${start > 0 ? "…" : ""}${head(rest, EXCERPT_CHARS)}${rest.length > EXCERPT_CHARS ? "…" : ""}`;
}
