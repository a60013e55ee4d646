// Follows values back through the script to where they came from.
import type { AnyNode } from "acorn";
import type { Variable } from "eslint-scope";
import { isFunction, isInTools, keyOf, type NodeOf, pathOf, rootOf, type Syntax } from "./syntax.ts";

type Call = NodeOf<"CallExpression">;

/** The fields of a node that give it its value. An object or a text that the script wrote out has none. */
const FEEDS = "object callee argument arguments expression elements left right consequent alternate init".split(" ");
/** The first argument of these is something to look for, and no part of the result. */
const SEARCHES =
  /^(split|replace(All)?|match(All)?|search|test|includes|(start|end)sWith|(i|lastI)ndexOf|filter|find\w*)$/;
const ADDERS = /^(push|unshift|set|add)$/;
const MAX_STEPS = 200;

const methodOf = ({ callee }: Call): string => (callee.type === "MemberExpression" && keyOf(callee)) || "";
const isToolCall = ({ callee }: Call): boolean => isInTools(callee);

export const isHostCall = (call: Call): boolean =>
  isToolCall(call) || /^(searchTools|api|describe(Tool|Namespace))$/.test(pathOf(call.callee) ?? "");

/** The variable that `a.b[c]` starts from. */
function ownerOf(node: AnyNode, syntax: Syntax): Variable | undefined {
  const root = rootOf(node);
  return root.type === "Identifier" ? syntax.variableOf(root) : undefined;
}

function addTo<Item>(lists: Map<unknown, Item[]>, key: unknown, item: Item): void {
  if (key) lists.get(key)?.push(item) ?? lists.set(key, [item]);
}

/** One search backwards, in which each variable is followed once. */
class Feeds {
  readonly #syntax: Syntax;
  /** By function, the calls that run it or are given it. */
  readonly #calls = new Map<unknown, Call[]>();
  /** By variable, what is put into it. By function, what it returns. */
  readonly #contents = new Map<unknown, AnyNode[]>();
  /** The script's own, by name alone. */
  readonly #methods = new Map<unknown, AnyNode>();
  readonly #followed = new Set<Variable>();

  constructor(syntax: Syntax) {
    this.#syntax = syntax;
    for (const node of [...syntax.all("Property"), ...syntax.all("MethodDefinition")])
      if (isFunction(node.value)) this.#methods.set(pathOf(node.key), node.value);
    for (const call of syntax.all("CallExpression")) {
      for (const key of [this.#runBy(call), ...call.arguments.map((node) => syntax.functionOf(node))])
        addTo(this.#calls, key, call);
      if (ADDERS.test(methodOf(call)))
        for (const item of call.arguments) addTo(this.#contents, ownerOf(call.callee, syntax), item);
    }
    for (const { left, right } of syntax.all("AssignmentExpression"))
      if (left.type === "MemberExpression") addTo(this.#contents, ownerOf(left, syntax), right);
    // Children come first, so a function takes the returns in it that no inner one has.
    const returns: AnyNode[] = [];
    for (const node of syntax.nodes) {
      if (node.type === "ReturnStatement") returns.push(node);
      else if (isFunction(node))
        this.#contents.set(node, returns.splice(returns.findLastIndex(({ start }) => start < node.start) + 1));
    }
  }

  #runBy(call: Call): AnyNode | undefined {
    return this.#syntax.functionOf(call.callee) ?? (isToolCall(call) ? undefined : this.#methods.get(methodOf(call)));
  }

  of(node: AnyNode): AnyNode[] {
    return (this.#fields(node) as (AnyNode | undefined)[]).filter((feed): feed is AnyNode => !!feed?.type);
  }

  #fields(node: AnyNode): unknown[] {
    if (node.type === "CallExpression" && isHostCall(node)) return [];
    if (node.type === "CallExpression" && SEARCHES.test(methodOf(node)))
      return [node.callee, ...node.arguments.slice(1)];
    if (isFunction(node)) return [node.body, ...(this.#contents.get(node) ?? [])];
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
        this.#runBy(call) === node ? call.arguments[index ?? 0] : call.callee,
      ),
    );
    const added = this.#contents.get(variable) ?? [];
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

/** Also by a short name, as after `const { read } = tools`. */
function mayCallTool(call: Call, syntax: Syntax): boolean {
  const definition = ownerOf(call.callee, syntax)?.defs[0]?.node as AnyNode | undefined;
  const value = definition?.type === "VariableDeclarator" && definition.init;
  return isToolCall(call) || (!!value && isInTools(value));
}

/** The expressions whose values may end up in a tool's arguments. */
export function sentToTools(syntax: Syntax): Set<AnyNode> {
  const feeds = new Feeds(syntax);
  const found = new Set<AnyNode>(
    syntax.all("CallExpression").flatMap((call) => (mayCallTool(call, syntax) ? call.arguments : [])),
  );
  for (const node of found) {
    const isUsedUp = node.type === "NewExpression" || (node.type === "BinaryExpression" && node.operator !== "+");
    if (!isUsedUp) for (const feed of [...feeds.of(node), ...partsOf(node)]) found.add(feed);
  }
  return found;
}
