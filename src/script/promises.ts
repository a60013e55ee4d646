// Has the guest note the promises that syntax makes. Those that built-in functions make, it notes by itself.
// A built-in may call an async function and drop its promise, so each becomes a plain function around an async one.
import type { AnyNode } from "acorn";
import { HOOKS, hook } from "../vm/hooks.ts";
import type { Editor } from "./editor.ts";
import { FUNCTION_TYPES, type FunctionNode, isFunction, pathOf, type Syntax } from "./syntax.ts";

const NOTED = `${hook("noted")}(`;
const TOKENS = /\/\/.*|\/\*[\s\S]*?\*\/|async|[()]/g;

/** Where `token` next is, outside comments. */
function find(token: string, { text }: Syntax, from: number): number {
  TOKENS.lastIndex = from;
  let match = TOKENS.exec(text);
  while (match && match[0] !== token) match = TOKENS.exec(text);
  return match?.index ?? from;
}

/** One that is empty cannot reject, and is how scripts get at `AsyncFunction`. */
const mayReject = ({ async, generator, params, body }: FunctionNode): boolean =>
  async && !generator && (params.length > 0 || body.type !== "BlockStatement" || body.body.length > 0);

function watchFunction(node: FunctionNode, method: AnyNode | undefined, syntax: Syntax, editor: Editor): void {
  const { params, body, start, end } = node;
  const optional = params.findIndex(({ type }) => type === "AssignmentPattern" || type === "RestElement");
  // The outer function has the inner one's `length`.
  const names = params.slice(0, optional < 0 ? undefined : optional).map((_, index) => `${HOOKS}_${index}`);
  if (node.type === "ArrowFunctionExpression") {
    const list = `(${optional < 0 ? names : [...names, `...${HOOKS}_rest`]})`;
    editor.wrap(node, `${list}=>{return ${NOTED}(`, `)${list})}`);
    return;
  }
  const isStrict =
    "body" in body && [body.body].flat().some((each) => "directive" in each && each.directive === "use strict");
  const open = find("(", syntax, start);
  const head = `(${names}){${isStrict ? '"use strict";' : ""}return ${NOTED}(async${method ? "" : " function"}`;
  editor.hideAsync(find("async", syntax, (method ?? node).start));
  editor.wrap({ start: open, end }, head, ").apply(this,arguments))}");
  // Only an arrow can reach the method's `super`.
  if (method) editor.wrap({ start: open, end: find(")", syntax, params.at(-1)?.end ?? open) + 1 }, "", "=>");
}

export function watchPromises(syntax: Syntax, editor: Editor): void {
  const methods = new Map<AnyNode, AnyNode>();
  for (const node of syntax.all("MethodDefinition")) methods.set(node.value, node);
  for (const node of syntax.all("Property")) if (node.method) methods.set(node.value, node);
  const functions = FUNCTION_TYPES.flatMap((type): FunctionNode[] => syntax.all(type));
  for (const node of functions.filter(mayReject)) watchFunction(node, methods.get(node), syntax, editor);

  // A plain function would be hoisted out of its block, unless a `let` of its name is in the way.
  const bodies = new Set<AnyNode>(functions.map(({ body }) => body));
  for (const block of syntax.all("BlockStatement").filter((each) => !bodies.has(each))) {
    const names = block.body.flatMap((node) => (node.type === "FunctionDeclaration" && node.async ? node.id.name : []));
    if (names.length > 0) editor.wrap(block, `{let ${names};`, "}");
  }

  for (const node of syntax.all("ImportExpression")) editor.wrap(node, NOTED, ")");
  for (const node of syntax.all("NewExpression"))
    if (pathOf(node.callee)?.endsWith("Promise") || isFunction(node.arguments[0])) editor.wrap(node, NOTED, ")");
}
