// The text of a config, as JSON with comments or as TOML: its value, and the place of each part for messages.
// No message quotes a value, since the file holds secrets.
import { existsSync } from "node:fs";
import { findNodeAtLocation, type ParseError, parse, parseTree, printParseErrorCode } from "jsonc-parser";
import { isObject, type JsonObject, tryParseJson } from "../../base/json.ts";
import { messageOf } from "../../base/text.ts";
import { readTextFile, UsageError } from "./text-file.ts";
import { parseToml } from "./toml.ts";

export type Path = (string | number)[];

export const isToml = (file: string): boolean => /\.toml$/i.test(file);

export const startsWith = (path: Path, start: Path): boolean => start.every((key, index) => path[index] === key);

export const valueAt = (value: unknown, ...path: Path): unknown =>
  path.reduce((part, key) => (isObject(part) && Object.hasOwn(part, key) ? part[key] : undefined), value);

export function objectAt(value: unknown, ...path: Path): JsonObject {
  const found = valueAt(value, ...path);
  return isObject(found) ? found : {};
}

export const stringsAt = (value: unknown, ...path: Path): string[] =>
  [valueAt(value, ...path)].flat().filter((item) => typeof item === "string");

export class ConfigDocument {
  readonly file: string;
  readonly root: unknown;
  readonly #text: string;

  /** Throws a `UsageError` that names the file, the place and the fix. */
  constructor(file: string, text: string) {
    this.file = file;
    this.#text = text;
    this.root = isToml(file) ? this.#readToml() : (tryParseJson(text) ?? this.#readJsonc());
  }

  /** `file:line:column: a.b.c message.` */
  say(path: Path, message: string): string {
    return `${this.#place(this.#offsetOf(path))}: ${path.join(".") || "the file"} ${message}.`;
  }

  #readJsonc(): unknown {
    const errors: ParseError[] = [];
    const root = parse(this.#text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [error] = errors;
    if (!error) return root === undefined ? {} : root;
    const what = printParseErrorCode(error.error)
      .replace(/\B[A-Z]/g, " $&")
      .toLowerCase();
    throw new UsageError(
      `${this.#place(error.offset)}: ${what}. The file must be JSON, with straight double quotes and doubled backslashes.`,
    );
  }

  #readToml(): unknown {
    try {
      return parseToml(this.#text).root;
    } catch (error) {
      const { index } = error as { index?: number };
      throw index === undefined
        ? error
        : new UsageError(`${this.#place(index)}: ${messageOf(error)}. The file must be TOML.`);
    }
  }

  /** Where the value is, or else the nearest one around it. */
  #offsetOf(path: Path): number {
    const parts = isToml(this.file) && parseToml(this.#text).parts;
    const tree = !parts && parseTree(this.#text, [], { allowTrailingComma: true });
    const offsets = path.map((_, index) => {
      const start = path.slice(0, index + 1);
      if (parts) return parts.find((part) => startsWith(part.path, start))?.node.range[0];
      return tree ? findNodeAtLocation(tree, start)?.offset : undefined;
    });
    return offsets.findLast((offset) => offset !== undefined) ?? 0;
  }

  #place(offset: number): string {
    const lines = this.#text.slice(0, offset).split(/\r\n?|\n/);
    return `${this.file}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
  }
}

export const readDocument = (file: string): ConfigDocument | undefined =>
  existsSync(file) ? new ConfigDocument(file, readTextFile(file)) : undefined;
