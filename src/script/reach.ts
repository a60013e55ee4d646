// Finds the code where a mistake is certain to fail the script: code that no condition, `try` or handler guards.
// Loop bodies and `map` callbacks count, as a mistake there can only be harmless when they never run.
import type { AnyNode } from "acorn";
import { type FunctionNode, isFunction, keyOf, type NodeOf, pathOf, type Syntax } from "./syntax.ts";

export interface Reached {
  node: AnyNode;
  /** Whether the script fails if this expression's promise rejects. */
  isFatal: boolean;
}

const JUMPS = new Set(["ReturnStatement", "ThrowStatement", "BreakStatement", "ContinueStatement"]);
export const CHECKED_TYPES = new Set<AnyNode["type"]>(["CallExpression", "Identifier", "ImportExpression"]);
const ITERATORS = new Set(["map", "flatMap", "forEach"]);

/** The children that run whenever the node does. Calls, functions and blocks have their own rules below. */
const UNCONDITIONAL: Partial<Record<AnyNode["type"], string[]>> = {
  VariableDeclaration: ["declarations"],
  VariableDeclarator: ["init"],
  ExportNamedDeclaration: ["declaration"],
  ThrowStatement: ["argument"],
  IfStatement: ["test"],
  SwitchStatement: ["discriminant"],
  WhileStatement: ["test"],
  DoWhileStatement: ["body"],
  ForStatement: ["init", "test"],
  ForOfStatement: ["right", "body"],
  ForInStatement: ["right", "body"],
  ConditionalExpression: ["test"],
  LogicalExpression: ["left"],
  BinaryExpression: ["left", "right"],
  UnaryExpression: ["argument"],
  SequenceExpression: ["expressions"],
  MemberExpression: ["object", "property"],
  TemplateLiteral: ["expressions"],
  ObjectExpression: ["properties"],
  Property: ["value"],
  NewExpression: ["callee", "arguments"],
};

function holdsLast({ start, end }: AnyNode, nodes: AnyNode[]): boolean {
  const last = nodes.at(-1);
  return last !== undefined && last.start >= start && last.end <= end;
}

class Walk {
  readonly reached: Reached[] = [];
  readonly #syntax: Syntax;
  readonly #entry: AnyNode | undefined;
  readonly #entered = new Set<AnyNode>();
  /** The nodes that hold an `exit()`, or a jump that is not inside a function of their own. */
  readonly #mayJump = new Set<AnyNode>();
  /** Whether a promise that the current function returns is fatal. */
  #returnIsFatal = true;

  constructor(syntax: Syntax, entry: AnyNode | undefined) {
    this.#syntax = syntax;
    this.#entry = entry;
    // Children come first, so those of a node are the last that were seen and start within it.
    const jumps: AnyNode[] = [];
    const exits: AnyNode[] = [];
    for (const node of syntax.nodes) {
      if (JUMPS.has(node.type)) jumps.push(node);
      else if (node.type === "CallExpression" && pathOf(node.callee) === "exit") exits.push(node);
      else if (isFunction(node)) while (holdsLast(node, jumps)) jumps.pop();
      if (holdsLast(node, jumps) || holdsLast(node, exits)) this.#mayJump.add(node);
    }
  }

  visit(node: AnyNode | null | undefined, isFatal: boolean): void {
    if (!node || node.type === "Literal") return;
    if (CHECKED_TYPES.has(node.type)) this.reached.push({ node, isFatal });
    if (node.type === "Program" || node.type === "BlockStatement") this.#statements(node.body);
    else if (node.type === "CallExpression") this.#call(node, isFatal || node === this.#entry);
    else if (node.type === "ExpressionStatement") this.visit(node.expression, true);
    else if (node.type === "AwaitExpression") this.visit(node.argument, true);
    else if (node.type === "ReturnStatement") this.visit(node.argument, this.#returnIsFatal);
    else if (node.type === "SpreadElement") this.visit(node.argument, isFatal);
    else if (node.type === "ArrayExpression") for (const element of node.elements) this.visit(element, isFatal);
    else if (node.type === "AssignmentExpression")
      this.visit(/^(&&|\|\||\?\?)=/.test(node.operator) ? null : node.right, false);
    else if (node.type === "ChainExpression" || (node.type === "UnaryExpression" && node.operator === "typeof")) return;
    else this.#children(node);
  }

  enter(node: FunctionNode | undefined, isFatal: boolean): void {
    if (!node || node.generator || (node.async && !isFatal) || this.#entered.has(node)) return;
    this.#entered.add(node);
    const outer = this.#returnIsFatal;
    this.#returnIsFatal = isFatal;
    this.visit(node.body, isFatal);
    this.#returnIsFatal = outer;
  }

  #children(node: AnyNode): void {
    const fields = node as unknown as Record<string, AnyNode | AnyNode[] | null>;
    for (const key of UNCONDITIONAL[node.type] ?? []) {
      if (key === "property" && !fields.computed) continue;
      const field = fields[key];
      if (Array.isArray(field)) for (const child of field) this.visit(child, false);
      else this.visit(field, false);
    }
    // A counting loop. Any other test may be a guard.
    if (node.type === "ForStatement" && node.update && node.test?.type === "BinaryExpression")
      this.visit(node.body, false);
  }

  /** What follows a possible jump is guarded by it. */
  #statements(statements: AnyNode[]): void {
    for (const statement of statements) {
      this.visit(statement, false);
      if (this.#mayJump.has(statement)) return;
    }
  }

  #call({ callee, arguments: args }: NodeOf<"CallExpression">, isFatal: boolean): void {
    const method = callee.type === "MemberExpression" ? keyOf(callee) : undefined;
    const passesRejectionOn = method === "finally" || (method === "then" && args.length === 1);
    if (passesRejectionOn && callee.type === "MemberExpression") this.visit(callee.object, isFatal);
    else this.visit(callee, false);
    for (const argument of args) this.visit(argument, isFatal && pathOf(callee) === "Promise.all");
    const called = ITERATORS.has(method ?? "") ? args[0] : callee;
    if (called && called.type !== "MemberExpression") this.enter(this.#syntax.functionOf(called), isFatal);
  }
}

/** The calls, names and imports in it. `entry` is the function or call that an input form runs. */
export function unguardedCode(syntax: Syntax, entry: AnyNode | undefined): Reached[] {
  const walk = new Walk(syntax, entry);
  walk.visit(syntax.program, true);
  if (isFunction(entry)) walk.enter(entry, true);
  return walk.reached;
}
