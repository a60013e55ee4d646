// Follows a value back through the script to the calls that it came from.
import type { AnyNode } from "acorn";
import { isFunction, keyOf, type NodeOf, pathOf, type Syntax } from "./syntax.ts";

type Call = NodeOf<"CallExpression">;

/** The fields of a node that give it its value. An object or a text that the script wrote out has none. */
const FEEDS = "object callee argument arguments expression elements left right consequent alternate init body".split(
  " ",
);
const MAX_STEPS = 200;

export const isHostCall = ({ callee }: Call): boolean =>
  /^(tools(\.|$)|searchTools$|api$|describe(Tool|Namespace)$)/.test(pathOf(callee) ?? "");

/** What a parameter may be: an item of `list` in `list.map(f)`, or the argument in `f(argument)`. */
function passedTo(owner: AnyNode, place: number, syntax: Syntax): unknown[] {
  return syntax.all("CallExpression").flatMap(({ callee, arguments: args }) => {
    if (syntax.functionOf(callee) === owner) return args[place];
    return args.some((each) => syntax.functionOf(each) === owner) ? callee : [];
  });
}

function feedsOf(node: AnyNode, syntax: Syntax): unknown[] {
  if (node.type === "CallExpression" && isHostCall(node)) return [];
  if (node.type === "BlockStatement") return node.body.filter(({ type }) => type === "ReturnStatement");
  if (node.type !== "Identifier") return FEEDS.flatMap((field) => Reflect.get(node, field));
  const { defs = [], references = [] } = syntax.variableOf(node) ?? {};
  const given = defs.flatMap((each) =>
    each.type === "Parameter" ? passedTo(each.node as AnyNode, each.index ?? 0, syntax) : [],
  );
  return [...given, syntax.functionOf(node), ...references.map(({ writeExpr }) => writeExpr)];
}

/** Nearest first. A call counts as awaited wherever something on the way may have done so. */
export function callsBehind(value: AnyNode, syntax: Syntax): { call: Call; isAwaited: boolean }[] {
  const found = new Map([[value, false]]);
  for (const [node, isAwaited] of found) {
    const isThen = node.type === "MemberExpression" && keyOf(node) === "then";
    const mayAwait = isAwaited || isThen || node.type === "AwaitExpression" || isFunction(node);
    for (const feed of feedsOf(node, syntax) as AnyNode[]) {
      if (feed?.type && !found.has(feed) && found.size < MAX_STEPS) found.set(feed, mayAwait);
    }
  }
  return [...found].flatMap(([call, isAwaited]) => (call.type === "CallExpression" ? { call, isAwaited } : []));
}
