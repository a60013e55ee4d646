// Follows values back through the script to where they came from.
import type { AnyNode } from "acorn";
import type { Variable } from "eslint-scope";
import { isFunction, keyOf, type NodeOf, pathOf, rootOf, type Syntax } from "./syntax.ts";

type Call = NodeOf<"CallExpression">;

/** The fields of a node that give it its value. An object or a text that the script wrote out has none. */
const FEEDS = "object callee argument arguments expression elements left right consequent alternate init body".split(
  " ",
);
/** The first argument of these is something to look for, and no part of the result. */
const SEARCHES =
  /^(split|replace(All)?|match(All)?|search|test|includes|(start|end)sWith|(i|lastI)ndexOf|filter|find\w*)$/;
const MAX_STEPS = 200;

const methodOf = ({ callee }: Call): string => (callee.type === "MemberExpression" && keyOf(callee)) || "";
const isToolCall = ({ callee }: Call): boolean => pathOf(rootOf(callee)) === "tools";

export const isHostCall = (call: Call): boolean =>
  isToolCall(call) || /^(searchTools|api|describe(Tool|Namespace))$/.test(pathOf(call.callee) ?? "");

/** One search backwards, in which each variable is followed once. */
class Feeds {
  readonly #syntax: Syntax;
  /** By function, the calls that run it or are given it. By variable, the calls that add to it. */
  readonly #calls = new Map<unknown, Call[]>();
  readonly #followed = new Set<Variable>();

  constructor(syntax: Syntax) {
    this.#syntax = syntax;
    for (const call of syntax.all("CallExpression")) {
      const root = rootOf(call.callee);
      const list =
        /^(push|unshift|set|add)$/.test(methodOf(call)) && root.type === "Identifier" && syntax.variableOf(root);
      for (const key of [list, ...[call.callee, ...call.arguments].map((node) => syntax.functionOf(node))]) {
        if (key) this.#calls.get(key)?.push(call) ?? this.#calls.set(key, [call]);
      }
    }
  }

  of(node: AnyNode): AnyNode[] {
    return (this.#fields(node) as (AnyNode | undefined)[]).filter((feed): feed is AnyNode => !!feed?.type);
  }

  #fields(node: AnyNode): unknown[] {
    if (node.type === "CallExpression" && isHostCall(node)) return [];
    if (node.type === "CallExpression" && SEARCHES.test(methodOf(node)))
      return [node.callee, ...node.arguments.slice(1)];
    if (node.type === "BlockStatement") return node.body.filter(({ type }) => type === "ReturnStatement");
    if (node.type !== "Identifier") return FEEDS.flatMap((field) => Reflect.get(node, field));
    const variable = this.#syntax.variableOf(node);
    return variable ? this.#valuesOf(variable, node) : [];
  }

  #valuesOf(variable: Variable, name: AnyNode): unknown[] {
    if (this.#followed.has(variable)) return [];
    this.#followed.add(variable);
    // A parameter is the argument in `f(argument)`, or an item of the list in `list.map(f)`.
    const passed = variable.defs.flatMap(({ type, node, index }) =>
      ((type === "Parameter" && this.#calls.get(node)) || []).map((call) =>
        this.#syntax.functionOf(call.callee) === node ? call.arguments[index ?? 0] : call.callee,
      ),
    );
    const added = this.#calls.get(variable)?.flatMap((call) => call.arguments) ?? [];
    return [...passed, ...added, this.#syntax.functionOf(name), ...variable.references.map((each) => each.writeExpr)];
  }
}

/** Nearest first. A call counts as awaited wherever something on the way may have done so. */
export function callsBehind(value: AnyNode, syntax: Syntax): { call: Call; isAwaited: boolean }[] {
  const feeds = new Feeds(syntax);
  const found = new Map([[value, false]]);
  for (const [node, isAwaited] of found) {
    const isThen = node.type === "MemberExpression" && keyOf(node) === "then";
    const mayAwait = isAwaited || isThen || node.type === "AwaitExpression" || isFunction(node);
    for (const feed of feeds.of(node)) if (!found.has(feed) && found.size < MAX_STEPS) found.set(feed, mayAwait);
  }
  return [...found].flatMap(([call, isAwaited]) => (call.type === "CallExpression" ? { call, isAwaited } : []));
}

function partsOf(node: AnyNode): AnyNode[] {
  if (node.type === "ObjectExpression") return node.properties.map((each) => ("value" in each ? each.value : each));
  return node.type === "TemplateLiteral" ? node.expressions : [];
}

/** The expressions whose values may end up in a tool's arguments. */
export function sentToTools(syntax: Syntax): Set<AnyNode> {
  const feeds = new Feeds(syntax);
  const found = new Set<AnyNode>(
    syntax.all("CallExpression").flatMap((call) => (isToolCall(call) ? call.arguments : [])),
  );
  for (const node of found) {
    const isUsedUp = node.type === "NewExpression" || (node.type === "BinaryExpression" && node.operator !== "+");
    if (!isUsedUp) for (const feed of [...feeds.of(node), ...partsOf(node)]) found.add(feed);
  }
  return found;
}
