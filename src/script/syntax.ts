// A parsed script, and the questions that rules ask of it. Scopes are analysed only when a rule needs them.
import type { Function as AnyFunction, AnyNode, Identifier, Program } from "acorn";
import { analyze, type Reference, type ScopeManager, type Variable } from "eslint-scope";
import type { RawBlock } from "./raw-blocks.ts";

export type FunctionNode = AnyNode & AnyFunction;
export type NodeOf<Type extends AnyNode["type"]> = Extract<AnyNode, { type: Type }>;

export const FUNCTION_TYPES = ["FunctionDeclaration", "FunctionExpression", "ArrowFunctionExpression"] as const;

export const isFunction = (node: AnyNode | null | undefined): node is FunctionNode =>
  FUNCTION_TYPES.includes(node?.type as never);

/** The name in `.name`, `["name"]`, `name:` or `"name":`. */
export function keyOf(node: NodeOf<"MemberExpression" | "Property">): string | undefined {
  const key = node.type === "Property" ? node.key : node.property;
  if (key.type === "Literal") return String(key.value);
  return key.type === "Identifier" && !node.computed ? key.name : undefined;
}

/** What `a.b[c].d` starts from. */
export const rootOf = (node: AnyNode): AnyNode => (node.type === "MemberExpression" ? rootOf(node.object) : node);

/** `"a.b.c"` for `a.b.c`, if every step is spelt out and none is optional. */
export function pathOf(node: AnyNode): string | undefined {
  if (node.type === "Identifier") return node.name;
  if (node.type !== "MemberExpression" || node.optional) return undefined;
  const [object, key] = [pathOf(node.object), keyOf(node)];
  return object === undefined || key === undefined ? undefined : `${object}.${key}`;
}

/** Whether this is `tools` or something in it, by the name alone. */
export const isInTools = (node: AnyNode): boolean => pathOf(rootOf(node)) === "tools";

export class Syntax {
  /** JavaScript whose every position is that of the script's own text. */
  readonly text: string;
  readonly program: Program;
  /** Every node, children first. The name of a property is an `Identifier` too. */
  readonly nodes: AnyNode[];
  /** Each stands in `text` as an empty string. */
  rawBlocks: RawBlock[] = [];
  readonly #byType = new Map<string, AnyNode[]>();
  readonly #answers = new Map<string | Variable, boolean>();
  #scopes: ScopeManager | undefined;
  #references: Map<unknown, Reference> | undefined;

  constructor(text: string, program: Program, nodes: AnyNode[]) {
    this.text = text;
    this.program = program;
    this.nodes = nodes;
    for (const node of nodes) this.#byType.get(node.type)?.push(node) ?? this.#byType.set(node.type, [node]);
  }

  get scopes(): ScopeManager {
    // Only this analysis reads ranges, which would double the weight of every tree.
    if (!this.#scopes) for (const node of this.nodes) node.range = [node.start, node.end];
    // A module's scope holds the top-level names as a function's does, and allows `export`.
    this.#scopes ??= analyze(this.program as never, {
      ecmaVersion: 2026,
      sourceType: "module",
      ignoreEval: true,
      optimistic: true,
      fallback: "iteration",
    });
    return this.#scopes;
  }

  get declaredNames(): string[] {
    return this.scopes.scopes.flatMap(({ variables }) => variables.map(({ name }) => name));
  }

  all<Type extends AnyNode["type"]>(type: Type): NodeOf<Type>[] {
    return (this.#byType.get(type) ?? []) as NodeOf<Type>[];
  }

  /** Answers a question about the whole script once, however many nodes it is asked for. */
  once(question: string | Variable, answer: () => boolean): boolean {
    if (!this.#answers.has(question)) this.#answers.set(question, answer());
    return this.#answers.get(question) as boolean;
  }

  get references(): Map<unknown, Reference> {
    this.#references ??= new Map(
      this.scopes.scopes.flatMap(({ references }) => references).map((each) => [each.identifier, each]),
    );
    return this.#references;
  }

  /** The script's own variable that `name` refers to. */
  variableOf(name: Identifier): Variable | undefined {
    return this.references.get(name)?.resolved ?? undefined;
  }

  /** Whether `node` names a global that the script cannot have replaced. */
  isGlobal(node: AnyNode, name: string): boolean {
    if (node.type !== "Identifier" || node.name !== name) return false;
    // Most scripts use a global's name only to read from it or call it, and need no scope analysis to tell.
    const otherUse = `(?<![\\w$])${name}(?![\\w$.[(])|function[\\s*]+${name}\\b|\\b(globalThis|this|eval|with)\\b`;
    if (!this.once(`may bind ${name}`, () => new RegExp(otherUse).test(this.text))) return true;
    if (this.variableOf(node) || this.all("WithStatement").length > 0) return false;
    const assigns = ({ left }: NodeOf<"AssignmentExpression">) => pathOf(left)?.split(".").at(-1) === name;
    return !this.once(`assigns ${name}`, () => this.all("AssignmentExpression").some(assigns));
  }

  /** The declaration of a variable that is given a value once. */
  definitionOf(name: Identifier): AnyNode | undefined {
    const variable = this.variableOf(name);
    const [definition, another] = variable?.defs ?? [];
    if (!variable || !definition || another || definition.type === "Parameter") return undefined;
    const isReassigned = this.once(variable, () => variable.references.some((each) => each.isWrite() && !each.init));
    return isReassigned ? undefined : (definition.node as AnyNode);
  }

  /** The function that `node` is, or is the name of. */
  functionOf(node: AnyNode): FunctionNode | undefined {
    const definition = node.type === "Identifier" ? this.definitionOf(node) : node;
    const isNamedValue = definition?.type === "VariableDeclarator" && definition.id.type === "Identifier";
    const value = isNamedValue ? definition.init : definition;
    return isFunction(value) ? value : undefined;
  }
}
