import { createScanner, findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import type { Path } from "../../core/config/document.ts";
import { type Editor, inLinesOf, lineStart, type Piece, without } from "./editor.ts";

function nodeAt(text: string, path: Path): Node | undefined {
  const tree = parseTree(text, [], { allowTrailingComma: true });
  return tree && findNodeAtLocation(tree, path);
}

const endOf = ({ offset, length }: Node): number => offset + length;

const indentAt = (text: string, at: number): string => /^[ \t]*/.exec(text.slice(lineStart(text, at), at))?.[0] ?? "";

function commaAfter(text: string, node: Node | undefined): number | undefined {
  if (!node) return undefined;
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}

function textAt(text: string, path: Path): string | undefined {
  const node = nodeAt(text, path);
  return node && text.slice(node.offset, endOf(node)).replaceAll(`\n${indentAt(text, node.offset)}`, "\n");
}

function remove(text: string, path: Path): string {
  const value = nodeAt(text, path);
  const member = value?.parent?.type === "property" ? value.parent : value;
  if (!member) return text;
  const siblings = member.parent?.children ?? [];
  const own = commaAfter(text, member);
  if (own !== undefined) return without(without(text, own, own + 1), member.offset, endOf(member));
  const earlier = commaAfter(text, siblings[siblings.indexOf(member) - 1]);
  const rest = without(text, member.offset, endOf(member));
  return earlier === undefined ? rest : without(rest, earlier, earlier + 1);
}

function add(text: string, path: Path, piece: Piece): string {
  const [outer, key] = [path.slice(0, -1), path.at(-1)];
  const container = nodeAt(text, outer);
  if (!container) {
    const value = typeof key === "number" ? [] : {};
    const started = outer.length ? add(text, outer, { value }) : text + inLinesOf(text, `${text && "\n"}{}\n`);
    return add(started, path, piece);
  }
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const last = container.children?.at(-1);
  const outerIndent = indentAt(text, container.offset);
  const isOneLine = last && lineStart(text, last.offset) <= container.offset;
  const indent = last ? indentAt(text, last.offset) : outerIndent + unit;
  const written = piece.text ?? JSON.stringify(piece.value, null, isOneLine ? undefined : unit);
  const member = `${typeof key === "number" ? "" : `${JSON.stringify(key)}: `}${written}`.replaceAll(
    "\n",
    `\n${indent}`,
  );

  const close = endOf(container) - 1;
  const at = isOneLine ? endOf(last) : text.slice(0, close).trimEnd().length;
  if (isOneLine) return text.slice(0, at) + inLinesOf(text, `, ${member}`) + text.slice(at);
  const hasTrailingComma = commaAfter(text, last) !== undefined;
  const before =
    last && !hasTrailingComma ? `${text.slice(0, endOf(last))},${text.slice(endOf(last), at)}` : text.slice(0, at);
  const added = `\n${indent}${member}${hasTrailingComma ? "," : ""}${text.slice(at, close).includes("\n") ? "" : `\n${outerIndent}`}`;
  return before + inLinesOf(text, added) + text.slice(at);
}

export const jsonEditor: Editor = { textAt, remove, add };
