// Mistakes that stop a script before its first call. A false refusal is worse than a miss, so each must be certain.
import type { AnyNode } from "acorn";
import { explainMisfit, fitKeys } from "../catalog/arguments.ts";
import type { Directory } from "../catalog/directory.ts";
import { isLanguageMethod } from "./instrument.ts";
import { Mistake } from "./mistake.ts";
import { quotingMistake } from "./quoting.ts";
import { CHECKED_TYPES, type Reached, unguardedCode } from "./reach.ts";
import { keyOf, type NodeOf, pathOf, rootOf, type Syntax } from "./syntax.ts";
import { HELPERS, MODULE_ADVICE, shadowAdvice, UNAVAILABLE_GLOBALS } from "./unavailable.ts";

export type KnownTools = Pick<Directory, "catalog" | "mayArrive" | "refusalOf" | "explainUnknown">;
type Check = (reached: Reached, syntax: Syntax, known: KnownTools) => Mistake | undefined;

/** `tools.search` is `searchTools` unless a tool has that name. */
export const SEARCH_ALIAS = "search";

const addsTools = (syntax: Syntax): boolean =>
  syntax.all("AssignmentExpression").some(({ left }) => pathOf(rootOf(left)) === "tools") ||
  syntax
    .all("CallExpression")
    .some((call) => pathOf(call.callee) === "Object.assign" && call.arguments.some((a) => pathOf(a) === "tools"));

/** The tool's name, if this is a call through the global `tools` whose rejection fails the script. */
function calledTool({ node, isFatal }: Reached, syntax: Syntax): string | undefined {
  if (!isFatal || node.type !== "CallExpression") return undefined;
  const path = pathOf(node.callee);
  if (!path?.startsWith("tools.") || isLanguageMethod(path.split(".").at(-1))) return undefined;
  if (!syntax.isGlobal(rootOf(node.callee), "tools")) return undefined;
  return syntax.once("adds tools", () => addsTools(syntax)) ? undefined : path.slice("tools.".length);
}

const unknownTool: Check = (reached, syntax, known) => {
  const name = calledTool(reached, syntax);
  if (name === undefined || name === SEARCH_ALIAS || known.catalog.find(name) || known.mayArrive(name))
    return undefined;
  return new Mistake("ReferenceError", known.explainUnknown(name), reached.node.start);
};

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

const wrongArguments: Check = (reached, syntax, known) => {
  const name = calledTool(reached, syntax);
  const tool = name === undefined ? undefined : known.catalog.find(name);
  const keys = tool && literalKeys((reached.node as NodeOf<"CallExpression">).arguments[0]);
  if (!tool || !keys) return undefined;
  const fit = fitKeys(tool, keys);
  return fit.refused.length + fit.missing.length > 0
    ? new Mistake("TypeError", explainMisfit(tool, fit), reached.node.start)
    : undefined;
};

const missingGrant: Check = (reached, syntax, known) => {
  const name = calledTool(reached, syntax);
  const tool = name === undefined ? undefined : known.catalog.find(name);
  const refusal = tool && known.refusalOf?.(tool.name);
  return refusal ? new Mistake("TypeError", refusal, reached.node.start) : undefined;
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

const shadowedHelper: Check = ({ node }, syntax, known) => {
  if (node.type !== "CallExpression") return undefined;
  const [name = "", member, deeper] = pathOf(node.callee)?.split(".") ?? [];
  if (!HELPERS.has(name) || deeper !== undefined) return undefined;
  const usesGlobal =
    member === undefined ||
    (name === "tools" && !!known.catalog.find(member) && !(member in []) && !(member in Object("")));
  const root = rootOf(node.callee);
  if (!usesGlobal || syntax.isGlobal(root, name) || !isData(root, syntax)) return undefined;
  return new Mistake("TypeError", shadowAdvice(name), node.start);
};

const unavailableGlobal: Check = ({ node, isFatal }, syntax) => {
  if (node.type === "ImportExpression" && isFatal) {
    return new Mistake("ReferenceError", `import is not available. ${MODULE_ADVICE}`, node.start);
  }
  const advice = node.type === "Identifier" && UNAVAILABLE_GLOBALS.get(node.name);
  if (!advice || !syntax.isGlobal(node, node.name)) return undefined;
  return new Mistake("ReferenceError", `${node.name} is not available. ${advice}`, node.start);
};

const CHECKS = [unavailableGlobal, shadowedHelper, unknownTool, wrongArguments, missingGrant];

function firstMistake(places: Iterable<Reached>, syntax: Syntax, known: KnownTools): Mistake | undefined {
  for (const reached of places) {
    for (const check of CHECKS) {
      const mistake = check(reached, syntax, known);
      if (mistake) return mistake;
    }
  }
  return undefined;
}

export function findMistake(syntax: Syntax, entry: AnyNode | undefined, known: KnownTools): Mistake | undefined {
  // Most scripts have no mistake even where one would be guarded, which spares working out what is.
  const everywhere = CHECKED_TYPES.values().flatMap((type) => syntax.all(type));
  const suspect = firstMistake(
    everywhere.map((node) => ({ node, isFatal: true })),
    syntax,
    known,
  );
  return quotingMistake(syntax) ?? (suspect && firstMistake(unguardedCode(syntax, entry), syntax, known));
}

/** The tools that the script is certain to call, and that cannot be checked until their namespace has connected. */
export function arrivingTools(syntax: Syntax, entry: AnyNode | undefined, known: KnownTools): string[] {
  const names = new Set(unguardedCode(syntax, entry).flatMap((reached) => calledTool(reached, syntax) ?? []));
  return [...names].filter((name) => !known.catalog.find(name) && known.mayArrive(name));
}
