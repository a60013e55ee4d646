// What it takes to edit one format in place. The libraries' own editors drop the comments beside a part that they
// remove, so their parsers give the positions, and only those ranges change.
import type { Path } from "../../core/config/document.ts";

/** A value, with the text that it was written as if it comes from a file of this format. */
export interface Piece {
  value: unknown;
  text?: string;
}

export interface Editor {
  textAt(text: string, path: Path): string | undefined;
  remove(text: string, path: Path): string;
  /** Adds a key that is not there yet, or with the next index an item. */
  add(text: string, path: Path, piece: Piece): string;
}

export const lineStart = (text: string, at: number): number => text.slice(0, at).lastIndexOf("\n") + 1;

/** Without this range, and without its line if nothing else is on it. */
export function without(text: string, start: number, end: number): string {
  const from = lineStart(text, start);
  const [after = ""] = /^[ \t]*(\r?\n|$)/.exec(text.slice(end)) ?? [];
  const isAlone = after !== "" && text.slice(from, start).trim() === "";
  return isAlone ? text.slice(0, from) + text.slice(end + after.length) : text.slice(0, start) + text.slice(end);
}

/** New text with the line endings of the file that it goes into. */
export const inLinesOf = (text: string, added: string): string =>
  added.replace(/\r?\n/g, text.includes("\r\n") ? "\r\n" : "\n");
