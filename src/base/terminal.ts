import { stripVTControlCharacters } from "node:util";

/** Control characters but for newline and tab, and the marks that reorder or hide text. */
const UNSAFE = /[^\P{Cc}\n\t]|[\u061c\u200e\u200f\u202a-\u202e\u2028\u2029\u2066-\u2069]/gu;

/** Text from a tool, a server or a script, made safe to show: it can move no cursor and set no colour. */
export const inert = (text: string): string =>
  stripVTControlCharacters(text).replace(/\r+\n/g, "\n").replace(UNSAFE, "\uFFFD");

/** Like `inert`, but drops nothing: for text that a person must see exactly before approving it. */
export const escaped = (text: string): string =>
  text.replace(UNSAFE, (mark) => `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** For a command that the user is told to run. */
export const shellWord = (word: string): string =>
  /^[\p{L}\p{N}_./:@\\-]+$/u.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
