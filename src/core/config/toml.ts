// TOML as a tree with positions. Few configs are TOML, so the parser is loaded when one is met.
import { createRequire } from "node:module";
import type { AST } from "toml-eslint-parser";

const parser = (): typeof import("toml-eslint-parser") => createRequire(import.meta.url)("toml-eslint-parser");

/** A table, or a key with its value, by its whole path. */
export interface TomlPart {
  path: (string | number)[];
  node: AST.TOMLTable | AST.TOMLKeyValue;
}

/** Throws an error with the `index` of the mistake. */
export function parseToml(text: string): { root: unknown; parts: TomlPart[] } {
  const { parseTOML, getStaticTOMLValue } = parser();
  const program = parseTOML(text);
  const partsOf = (node: TomlPart["node"], within: TomlPart["path"]): TomlPart[] =>
    node.type === "TOMLTable"
      ? [{ path: node.resolvedKey, node }, ...node.body.flatMap((pair) => partsOf(pair, node.resolvedKey))]
      : [{ path: [...within, ...getStaticTOMLValue(node.key)], node }];
  return { root: getStaticTOMLValue(program), parts: program.body[0].body.flatMap((node) => partsOf(node, [])) };
}
