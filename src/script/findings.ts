// What the tree tells of a script's mistakes, as plain data. checks.ts judges it against the host's tools.
import type { AnyNode } from "acorn";
import { isLanguageMethod } from "./instrument.ts";
import type { MistakeInfo } from "./mistake.ts";
import { quotingMistake } from "./quoting.ts";
import { CHECKED_TYPES, type Reached, unguardedCode } from "./reach.ts";
import { isInTools, keyOf, pathOf, rootOf, type Syntax } from "./syntax.ts";
import { HELPERS, MODULE_ADVICE, shadowAdvice, UNAVAILABLE_GLOBALS } from "./unavailable.ts";

export type Finding =
  /** With `ifTool`, it is a mistake only if the host has that tool. */
  | (MistakeInfo & { ifTool?: string })
  /** A call whose rejection fails the script, with its argument's keys if they are all written out. */
  | { tool: string; keys: string[] | undefined; offset: number };

type Rule = (reached: Reached, syntax: Syntax) => Finding | undefined;

const addsTools = (syntax: Syntax): boolean =>
  syntax.all("AssignmentExpression").some(({ left }) => isInTools(left)) ||
  syntax
    .all("CallExpression")
    .some((call) => pathOf(call.callee) === "Object.assign" && call.arguments.some((a) => pathOf(a) === "tools"));

/** The keys of an object literal that has no spread and no computed key. */
function literalKeys(node: AnyNode | undefined): string[] | undefined {
  if (node === undefined) return [];
  if (node.type !== "ObjectExpression") return undefined;
  const keys = node.properties
    .filter((property) => property.type !== "Property" || pathOf(property.value) !== "undefined")
    .map((property) => (property.type === "Property" ? keyOf(property) : undefined));
  return keys.every((key): key is string => key !== undefined && key !== "__proto__" && key !== "toJSON")
    ? keys
    : undefined;
}

const toolCall: Rule = ({ node, isFatal }, syntax) => {
  if (!isFatal || node.type !== "CallExpression") return undefined;
  const path = pathOf(node.callee);
  if (!path?.startsWith("tools.") || isLanguageMethod(path.split(".").at(-1))) return undefined;
  if (!syntax.isGlobal(rootOf(node.callee), "tools") || syntax.once("adds tools", () => addsTools(syntax)))
    return undefined;
  return { tool: path.slice("tools.".length), keys: literalKeys(node.arguments[0]), offset: node.start };
};

const DATA_NODES = new Set(["Literal", "TemplateLiteral", "BinaryExpression", "UnaryExpression"]);
const DATA_CALLS = /^(tools\..*|searchTools|load|String|JSON\.\w+|ALL_TOOLS\.filter)$/;
const DATA_METHODS = new Set([
  "join",
  "trim",
  "slice",
  "split",
  "replace",
  "replaceAll",
  "toString",
  "toUpperCase",
  "toLowerCase",
  "json",
]);

/** Whether `node` gives plain data, in which nothing can be called. */
function isData(node: AnyNode | null | undefined, syntax: Syntax, depth = 0): boolean {
  if (!node || depth > 8) return false;
  if (node.type === "AwaitExpression") return isData(node.argument, syntax, depth + 1);
  if (node.type === "MemberExpression") return isData(node.object, syntax, depth + 1);
  if (node.type === "ArrayExpression") return node.elements.every((element) => isData(element, syntax, depth + 1));
  if (node.type === "ObjectExpression")
    return node.properties.every((each) => each.type === "Property" && isData(each.value, syntax, depth + 1));
  if (node.type === "Identifier") {
    const definition = syntax.definitionOf(node);
    return definition?.type === "VariableDeclarator" && isData(definition.init, syntax, depth + 1);
  }
  if (node.type !== "CallExpression") return DATA_NODES.has(node.type);
  const { callee } = node;
  const root = rootOf(callee);
  if (DATA_CALLS.test(pathOf(callee) ?? "") && root.type === "Identifier" && syntax.isGlobal(root, root.name))
    return true;
  return (
    callee.type === "MemberExpression" &&
    DATA_METHODS.has(keyOf(callee) ?? "") &&
    (keyOf(callee) === "join" || isData(callee.object, syntax, depth + 1))
  );
}

const shadowedHelper: Rule = ({ node }, syntax) => {
  if (node.type !== "CallExpression") return undefined;
  const [name = "", member, deeper] = pathOf(node.callee)?.split(".") ?? [];
  if (!HELPERS.has(name) || deeper !== undefined) return undefined;
  const mayUseGlobal = member === undefined || (name === "tools" && !(member in []) && !(member in Object("")));
  const root = rootOf(node.callee);
  if (!mayUseGlobal || syntax.isGlobal(root, name) || !isData(root, syntax)) return undefined;
  return { name: "TypeError", message: shadowAdvice(name), offset: node.start, ifTool: member };
};

const unavailableGlobal: Rule = ({ node, isFatal }, syntax) => {
  const name = node.type === "Identifier" ? node.name : "import";
  const advice = node.type === "ImportExpression" && isFatal ? MODULE_ADVICE : UNAVAILABLE_GLOBALS.get(name);
  if (!advice || (node.type === "Identifier" && !syntax.isGlobal(node, name))) return undefined;
  return { name: "ReferenceError", message: `${name} is not available. ${advice}`, offset: node.start };
};

const RULES = [unavailableGlobal, shadowedHelper, toolCall];

/** In order, and each once however often the script repeats it. */
function findingsIn(places: Iterable<Reached>, syntax: Syntax): Finding[] {
  const quoting = quotingMistake(syntax);
  if (quoting) return [quoting];
  const found = new Map<string, Finding>();
  for (const reached of places) {
    for (const rule of RULES) {
      const finding = rule(reached, syntax);
      const key = finding && JSON.stringify({ ...finding, offset: 0 });
      if (key && !found.has(key)) found.set(key, finding);
    }
  }
  return [...found.values()];
}

/** Those of guarded code too. Most scripts have no mistake even there, which spares working out what is guarded. */
export function allFindings(syntax: Syntax): Finding[] {
  const nodes = CHECKED_TYPES.values().flatMap((type) => syntax.all(type));
  return findingsIn(
    nodes.map((node) => ({ node, isFatal: true })),
    syntax,
  );
}

export const certainFindings = (syntax: Syntax, entry: AnyNode | undefined): Finding[] =>
  findingsIn(unguardedCode(syntax, entry), syntax);
