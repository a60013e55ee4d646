export type JsonObject = Record<string, unknown>;

export const isObject = (value: unknown): value is JsonObject =>
  typeof value === "object" && value !== null && !Array.isArray(value);

const { parse } = JSON;

/** The value of a JSON text, or `undefined` for any other text. */
export function tryParseJson(text: string): unknown {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

const LONG_INTEGER = /\d{16,}/g;
const STARTS_VALUE = /^$|[\s,:[]/;
const ENDS_VALUE = /\s*(?:[,\]}]|$)/y;

function isEscaped(text: string, at: number): boolean {
  let first = at;
  while (text[first - 1] === "\\") first--;
  return (at - first) % 2 === 1;
}

/** Whether a double has this integer's value, prints as its digits, and may be an argument: past 2^53, few do. */
function fitsDouble(digits: string): boolean {
  const number = Number(digits);
  if (Number.isSafeInteger(number)) return true;
  return String(number) === digits && /^\d{15}0*$/.test(digits) && BigInt(number) === BigInt(digits);
}

/** The values in a JSON text that are integers and do not fit a double. */
export function largeIntegersIn(text: string): { start: number; digits: string }[] {
  const found = [];
  let inString = false;
  let nextQuote = text.indexOf('"');
  for (const { 0: digits, index } of text.matchAll(LONG_INTEGER)) {
    for (; nextQuote >= 0 && nextQuote < index; nextQuote = text.indexOf('"', nextQuote + 1)) {
      if (!isEscaped(text, nextQuote)) inString = !inString;
    }
    if (inString || digits[0] === "0" || fitsDouble(digits)) continue;
    const [start, end] = [text[index - 1] === "-" ? index - 1 : index, index + digits.length];
    ENDS_VALUE.lastIndex = end;
    if (STARTS_VALUE.test(text.charAt(start - 1)) && ENDS_VALUE.test(text)) {
      found.push({ start, digits: text.slice(start, end) });
    }
  }
  return found;
}

/** Text that is not JSON stays so. */
export function quoteLargeIntegers(text: string, integers = largeIntegersIn(text)): string {
  let [quoted, copied] = ["", 0];
  for (const { start, digits } of integers) {
    quoted += `${text.slice(copied, start)}"${digits}"`;
    copied = start + digits.length;
  }
  return quoted + text.slice(copied);
}

/** Like `JSON.parse`, but an integer that does not fit a double comes as a string of its digits. */
export const parseExactJson = (text: string): unknown => parse(quoteLargeIntegers(text));

export const tryParseExactJson = (text: string): unknown => tryParseJson(quoteLargeIntegers(text));
