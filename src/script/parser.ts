// acorn, extended as its plug-ins do: it lists the nodes as it makes them, which spares a walk over the tree.
// These methods are not in its public interface, so package.json pins its version.
import { type AnyNode, type Options, Parser } from "acorn";
import { Syntax } from "./syntax.ts";

interface ExtensibleParser extends Parser {
  declareName(name: string, kind: number, position: number): void;
  finishNode(node: AnyNode, type: string): AnyNode;
  finishNodeAt(node: AnyNode, type: string, end: number, location: unknown): AnyNode;
  copyNode(node: AnyNode): AnyNode;
}

/** acorn compares each declared name with all before it. Past this many, a duplicate is left for the engine to find. */
const COMPARED_NAMES = 500;

class ScriptParser extends (Parser as unknown as new (options: Options, text: string) => ExtensibleParser) {
  readonly nodes: AnyNode[] = [];
  #names = 0;

  override declareName(name: string, kind: number, position: number): void {
    if (this.#names++ < COMPARED_NAMES) super.declareName(name, kind, position);
  }

  override finishNode(node: AnyNode, type: string): AnyNode {
    return this.#listed(super.finishNode(node, type));
  }

  override finishNodeAt(node: AnyNode, type: string, end: number, location: unknown): AnyNode {
    return this.#listed(super.finishNodeAt(node, type, end, location));
  }

  override copyNode(node: AnyNode): AnyNode {
    return this.#listed(super.copyNode(node));
  }

  #listed(node: AnyNode): AnyNode {
    this.nodes.push(node);
    return node;
  }
}

/** Throws acorn's own error. */
export function parseFunctionBody(text: string, onComment: Options["onComment"]): Syntax {
  const options: Options = {
    ecmaVersion: 2025,
    allowAwaitOutsideFunction: true,
    allowReturnOutsideFunction: true,
    allowImportExportEverywhere: true,
    onComment,
  };
  const parser = new ScriptParser(options, text);
  return new Syntax(text, parser.parse(), parser.nodes);
}
