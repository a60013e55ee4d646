// `JSON.parse` as Node has it: an error says where, and a reviver gets each value's source text.
// It rounds a long integer as Node's does, and reports the first, which is nearly always an id.
import { lent } from "./host.ts";
import { apply, defineProperty, install, keys } from "./intrinsics.ts";
import { reportAtEnd } from "./run.ts";

type Tree = Record<string, unknown>;
type Reviver = (this: Tree, key: string, value: unknown, context: { source?: unknown }) => unknown;

const { parse: engineParse, stringify } = JSON;
const NEAR_CHARS = 30;
const SAFE_DIGITS = 15;
/** The group tells a key from a value. */
const SCALAR = /"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?|[^\s,[\]{}]+/g;

function placed(error: Error & { lineNumber?: number; columnNumber?: number }, text: string): Error {
  const { lineNumber: line, columnNumber: column = 1 } = error;
  if (!(error instanceof SyntaxError)) return error;
  const lines = text.split("\n", line);
  // The engine counts columns in code points.
  const before = (lines.pop() ?? "").match(new RegExp(`^.{0,${column - 1}}`, "su"))?.[0] ?? "";
  const at = lines.reduce((sum, { length }) => sum + length + 1, before.length);
  const near = stringify(text.slice(Math.max(0, at - NEAR_CHARS), at + NEAR_CHARS));
  error.message += `${error.message.endsWith("JSON input") ? "" : " in JSON"} at position ${at} (line ${line} column ${column}), near ${near}`;
  if (text[0] === "\uFEFF") error.message += ". The text starts with a byte order mark: trim() it";
  return error;
}

/** `source` gives this value's part of a second tree, whose scalars are their own text. Few revivers ask for it. */
function revive(holder: Tree, key: string, source: () => unknown, reviver: Reviver): unknown {
  const value = holder[key] as Tree;
  if (typeof value !== "object" || !value) {
    return apply(reviver, holder, [key, value, defineProperty({}, "source", { get: source, enumerable: true })]);
  }
  for (const name of keys(value)) {
    const item = revive(value, name, () => (source() as Tree | undefined)?.[name], reviver);
    if (item === undefined) delete value[name];
    else value[name] = item;
  }
  return apply(reviver, holder, [key, value, {}]);
}

let hasRounded = false;

function noteRounding(text: string): void {
  const digits = lent.firstRoundedInteger(text);
  if (!digits) return;
  hasRounded = true;
  reportAtEnd((report) => {
    report.roundedInteger = digits;
  });
}

install(JSON, {
  parse(input: unknown, reviver?: unknown) {
    const text = `${input}`;
    let value: unknown;
    try {
      value = engineParse(text);
    } catch (error) {
      throw placed(error as Error, text);
    }
    let sources: unknown;
    const source = () =>
      (sources ??= engineParse(text.replace(SCALAR, (all, isKey) => (isKey ? all : stringify(all)))));
    if (typeof reviver === "function") value = revive({ "": value }, "", source, reviver as Reviver);
    // A reviver that asked for the source has had the digits.
    if (sources === undefined && !hasRounded && text.length > SAFE_DIGITS) noteRounding(text);
    return value;
  },
});
