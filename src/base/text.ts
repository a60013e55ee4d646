// Small text helpers. The guest uses them too, so they need nothing of Node.

/** Digits in groups of three. `toLocaleString` would load ICU, and the guest has none. */
export const count = (value: number): string => String(value).replace(/\B(?=(\d{3})+$)/g, ",");

export const plural = (amount: number, noun: string): string => `${count(amount)} ${noun}${amount === 1 ? "" : "s"}`;

const splitsPair = (text: string, index: number): boolean => (text.codePointAt(index - 1) ?? 0) > 0xffff;

/** The first `chars` characters at most, never half a surrogate pair. */
export const head = (text: string, chars: number): string => text.slice(0, splitsPair(text, chars) ? chars - 1 : chars);

/** The last `chars` characters at most, never half a surrogate pair. */
export function tail(text: string, chars: number): string {
  const start = Math.max(0, text.length - chars);
  return text.slice(splitsPair(text, start) ? start + 1 : start);
}

export const clip = (text: string, chars: number): string =>
  text.length <= chars ? text : `${head(text, chars - 1)}…`;

/** Like `clip`, for text whose end matters as much as its start. */
export function clipMiddle(text: string, chars: number): string {
  if (text.length <= chars) return text;
  const half = (chars - 1) >> 1;
  return `${head(text, half)}…${tail(text, half)}`;
}

export const oneLine = (text: string): string => text.replace(/[\s\p{Cc}]+/gu, " ").trim();

/** A name without its case and punctuation. */
export const spelling = (name: string): string => name.toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** "a, b, c and 4 more". */
export function listSome(items: readonly string[], most: number): string {
  const shown = items.slice(0, most).join(", ");
  return items.length > most ? `${shown} and ${count(items.length - most)} more` : shown;
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** 950, 1.2k, 34k, 5.6M. */
export function compact(value: number): string {
  const [scale, unit] = value >= 999_500 ? [1e6, "M"] : value >= 1000 ? [1e3, "k"] : [1, ""];
  const scaled = value / scale;
  return `${scaled < 10 ? Math.round(scaled * 10) / 10 : Math.round(scaled)}${unit}`;
}

export function duration(ms: number): string {
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  return ms < 59_950
    ? `${(ms / 1000).toFixed(1)}s`
    : `${Math.floor(Math.round(ms / 1000) / 60)}m ${Math.round(ms / 1000) % 60}s`;
}
