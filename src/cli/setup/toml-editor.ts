import { isObject } from "../../base/json.ts";
import { objectAt, type Path, startsWith } from "../../core/config/document.ts";
import { parseToml, type TomlPart } from "../../core/config/toml.ts";
import { type Editor, inLinesOf, type Piece, without } from "./editor.ts";

const quoted = (text: string): string => JSON.stringify(text).replaceAll("\x7f", "\\u007f");
const keyOf = (key: string | number): string => (/^[\w-]+$/.test(`${key}`) ? `${key}` : quoted(`${key}`));
const pairsOf = (table: unknown): string[] =>
  Object.entries(objectAt(table)).map(([key, value]) => `${keyOf(key)} = ${inline(value)}`);

function inline(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  if (isObject(value)) return `{ ${pairsOf(value).join(", ")} }`;
  return typeof value === "string" ? quoted(value) : String(value);
}

/** The outermost parts that the value at `path` is written in. A comment at the end of a part's last line is its own. */
function rangesAt(text: string, path: Path): { start: number; end: number; isTable: boolean }[] {
  const parts = parseToml(text).parts.filter((part) => startsWith(part.path, path));
  const isOutermost = ({ node }: TomlPart) => !parts.some((other) => other.node === node.parent);
  return parts.filter(isOutermost).map(({ node: { range, type } }) => ({
    start: range[0],
    end: range[1] + (/^[ \t]*#[^\r\n]*/.exec(text.slice(range[1]))?.[0].length ?? 0),
    isTable: type === "TOMLTable",
  }));
}

/** Only whole tables mean the same wherever they stand. */
function textAt(text: string, path: Path): string | undefined {
  const ranges = rangesAt(text, path);
  const isMovable = ranges.length > 0 && ranges.every(({ isTable }) => isTable);
  return isMovable ? ranges.map(({ start, end }) => text.slice(start, end)).join("\n\n") : undefined;
}

const cut = (text: string, path: Path): string =>
  rangesAt(text, path).reduceRight((rest, { start, end, isTable }) => {
    const gap = isTable ? (/^\r?\n(?=\r?\n)/.exec(rest.slice(end))?.[0].length ?? 0) : 0;
    return without(`${rest}${rest.endsWith("\n") ? "" : "\n"}`, start, end + gap);
  }, text);

function append(text: string, path: Path, piece: Piece): string {
  const table = piece.text ?? [`[${path.map(keyOf).join(".")}]`, ...pairsOf(piece.value)].join("\n");
  const kept = text.trimEnd();
  return kept + inLinesOf(text, `${kept && "\n\n"}${table}\n`);
}

/** An inline table cannot be added to, so one that holds `path` is first written out as tables. */
function opened(text: string, path: Path): string {
  const outer = path.slice(0, -1);
  const { root, parts } = parseToml(text);
  const isInline = parts.some((part) => part.node.type !== "TOMLTable" && startsWith(outer, part.path));
  if (!isInline) return text;
  return Object.entries(objectAt(root, ...outer)).reduce(
    (rest, [key, value]) => append(rest, [...outer, key], { value }),
    cut(text, outer),
  );
}

export const tomlEditor: Editor = {
  textAt,
  remove: (text, path) => cut(opened(text, path), path),
  add: (text, path, piece) => append(opened(text, path), path, piece),
};
