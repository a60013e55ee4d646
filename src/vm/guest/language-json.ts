// `JSON.parse` as Node has it: an error says where, and a reviver gets each value's source text.
// Unlike Node's it never rounds an integer, as the text is nearly always a tool's, and the integer an id.
import { lent } from "./host.ts";
import { apply, defineProperty, install, keys } from "./intrinsics.ts";

type Tree = Record<string, unknown>;
type Reviver = (this: Tree, key: string, value: unknown, context: { source?: unknown }) => unknown;

const { parse: engineParse, stringify } = JSON;
const NEAR_CHARS = 30;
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
  error.message += ` in JSON at position ${at} (line ${line} column ${column}), near ${near}`;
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

/** What `JSON.stringify` wrote comes back as it was, so only a text with digits to lose is read again. */
function withExactIntegers(text: string, value: unknown): unknown {
  const quoted = text.length > 15 && lent.quoteLargeIntegers(text, 1);
  return quoted ? engineParse(quoted) : value;
}

install(JSON, {
  parse(input: unknown, reviver?: unknown) {
    const text = `${input}`;
    let value: unknown;
    try {
      value = engineParse(text);
      if (typeof reviver !== "function") return withExactIntegers(text, value);
    } catch (error) {
      throw placed(error as Error, text);
    }
    let sources: unknown;
    const source = () =>
      (sources ??= engineParse(text.replace(SCALAR, (all, isKey) => (isKey ? all : stringify(all)))));
    return revive({ "": value }, "", source, reviver as Reviver);
  },
});
