// Explains the engine's terse errors with what the syntax tree and the tools' results can tell.
import type { AnyNode } from "acorn";
import { clip, oneLine } from "../base/text.ts";
import type { Catalog } from "../catalog/catalog.ts";
import { closest } from "../catalog/names.ts";
import { type NodeOf, pathOf, rootOf, type Syntax } from "./syntax.ts";
import {
  HELPERS,
  MODULE_ADVICE,
  SHELL_ADVICE,
  SHELL_COMMAND,
  shadowAdvice,
  UNAVAILABLE_GLOBALS,
} from "./unavailable.ts";

/** The latest result of one call in the script. */
export interface SeenResult {
  label: string;
  offset: number;
  shape(): string;
}

export interface RuntimeFailure {
  name: string;
  message: string;
  offset: number;
  syntax: Syntax;
  catalog: Catalog;
  /** Oldest first. */
  results: SeenResult[];
}

const MAX_SHAPES = 2;
const holds = (node: AnyNode, offset: number): boolean => node.start <= offset && offset < node.end;
const textOf = ({ text }: Syntax, node: AnyNode): string => clip(oneLine(text.slice(node.start, node.end)), 80);

function undefinedName({ message, offset, syntax, catalog }: RuntimeFailure): string | undefined {
  if (/could not load module/.test(message)) return MODULE_ADVICE;
  const name = /^'?([\w$]+)'? is not defined/.exec(message)?.[1];
  if (!name) return undefined;
  const inTemplate = syntax
    .all("TemplateLiteral")
    .some(({ expressions }) => expressions.some((each) => pathOf(each) === name));
  const line = syntax.text.slice(syntax.text.lastIndexOf("\n", offset) + 1).split("\n", 1)[0] ?? "";
  const declared = syntax.scopes.scopes.flatMap(({ variables }) => variables.map((variable) => variable.name));
  const [close] = closest(
    name,
    [...declared, ...HELPERS].filter((each) => each !== name),
    (each) => [each],
  );
  const tool = catalog.find(name);
  if (UNAVAILABLE_GLOBALS.has(name)) return UNAVAILABLE_GLOBALS.get(name);
  if (line.startsWith(name) && SHELL_COMMAND.test(line)) return SHELL_ADVICE;
  if (tool) return `Call the tool as tools.${catalog.nameOf(tool)}(args).`;
  if (inTemplate)
    return `In a template literal, \${${name}} is read as JavaScript. To keep it as text, write \\\${${name}}.`;
  if (declared.includes(name)) return `${name} is declared in another block.`;
  return close
    ? `Did you mean ${close}?`
    : "Variables do not outlive their script: pass values on with store() and load().";
}

/** The engine points at the bracket that opens the call's arguments. */
const failedCall = ({ syntax, offset }: RuntimeFailure): NodeOf<"CallExpression"> | undefined =>
  syntax
    .all("CallExpression")
    .find((call) => call.callee.end <= offset && offset < (call.arguments[0]?.start ?? call.end));

/** The statement that failed, and the declarations and loops that gave its variables their values, nearest first. */
function origins({ syntax, offset }: RuntimeFailure): AnyNode[] {
  const statement = syntax.nodes.find((node) => /Statement$|Declaration$/.test(node.type) && holds(node, offset));
  const found = new Set<AnyNode>(statement ? [statement] : []);
  const names = syntax.all("Identifier");
  for (const node of found) {
    for (const name of names.filter(({ start }) => holds(node, start))) {
      const references = syntax.variableOf(name)?.references ?? [];
      for (const { writeExpr } of references) if (writeExpr && found.size < 20) found.add(writeExpr as AnyNode);
    }
  }
  return [...found];
}

function misusedValue(failure: RuntimeFailure): string[] {
  const { message, syntax, results } = failure;
  const callee = message === "not a function" ? failedCall(failure)?.callee : undefined;
  if (callee?.type === "Identifier" && HELPERS.has(callee.name) && syntax.variableOf(callee))
    return [shadowAdvice(callee.name)];
  const root = callee && rootOf(callee);
  if (root?.type === "Identifier" && root.name === "tools" && syntax.variableOf(root)) return [shadowAdvice("tools")];

  const sources = origins(failure);
  const subject = root?.type === "CallExpression" ? [root, ...sources] : sources;
  const unawaited = subject.find(
    (node) => node.type === "CallExpression" && /^(tools\.|searchTools$|api$|describe)/.test(pathOf(node.callee) ?? ""),
  );
  if (unawaited) return [`${textOf(syntax, unawaited)} is a promise: add await.`];
  const related = sources.flatMap((node) => results.filter(({ offset }) => holds(node, offset)).toReversed());
  const shown = new Map((related.length > 0 ? related : results.slice(-1)).map((result) => [result.label, result]));
  return [...shown.values()].slice(0, MAX_SHAPES).map(({ label, shape }) => `${label} returned ${shape()}`);
}

const ENGINE_TYPE_ERROR =
  /^(not a function|cannot (read|set) property|value is not iterable|not an object|Cannot convert)/i;

/** The failure's message, made specific, with a line for each piece of advice. */
export function explainRuntimeError(failure: RuntimeFailure): string {
  const { name, message, syntax } = failure;
  if (name === "ReferenceError") return [message, undefinedName(failure)].filter(Boolean).join(". ");
  const isMisuse = name === "TypeError" && ENGINE_TYPE_ERROR.test(message);
  const isBadJson =
    name === "SyntaxError" &&
    syntax.all("CallExpression").some((call) => holds(call, failure.offset) && pathOf(call.callee) === "JSON.parse");
  if (!isMisuse && !isBadJson) return message;
  const callee = message === "not a function" ? failedCall(failure)?.callee : undefined;
  return [callee ? `${textOf(syntax, callee)} is not a function` : message, ...misusedValue(failure)].join("\n");
}
