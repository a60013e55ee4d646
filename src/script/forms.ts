// Scripts that are not plain function bodies but have one clear meaning. The first form that fits is applied.
import type { AnyNode } from "acorn";
import { HOOKS, hook } from "../vm/hooks.ts";
import type { Editor } from "./editor.ts";
import { Mistake } from "./mistake.ts";
import { type FunctionNode, isFunction, keyOf, type NodeOf, type Syntax } from "./syntax.ts";
import { DATA_ADVICE, MODULE_ADVICE } from "./unavailable.ts";

interface Script {
  syntax: Syntax;
  editor: Editor;
  /** The top-level statements, without `export` and empty statements. */
  statements: AnyNode[];
  defaultExport: AnyNode | undefined;
}

/** A form that fits returns the function or the call that does the script's work, or else `true`. */
type Form = (script: Script) => AnyNode | true | undefined;

const DEFAULT_EXPORT = `${HOOKS}_default`;

/** A statement without its semicolon, but with any brackets around its expression. */
const withoutSemicolon = ({ text }: Syntax, { start, end }: { start: number; end: number }) => ({
  start,
  end: text[end - 1] === ";" ? end - 1 : end,
});

/** The function that a statement declares, with the name to call it by. */
function declaredFunction(statement: AnyNode | undefined): { name: string; node: FunctionNode } | undefined {
  if (statement?.type === "FunctionDeclaration" && statement.id) return { name: statement.id.name, node: statement };
  const [first, second] = statement?.type === "VariableDeclaration" ? statement.declarations : [];
  return first?.id.type === "Identifier" && !second && isFunction(first.init)
    ? { name: first.id.name, node: first.init }
    : undefined;
}

function callable(node: FunctionNode): FunctionNode {
  if (node.generator || node.params.some(({ type }) => type !== "AssignmentPattern" && type !== "RestElement")) {
    const advice =
      "Nothing calls this function, and there are no arguments to give it. Send its body: tools is a global.";
    throw new Mistake("TypeError", advice, node.start);
  }
  return node;
}

const isCalled = (syntax: Syntax, node: FunctionNode): boolean =>
  syntax
    .all("CallExpression")
    .some(({ callee, start }) => (start < node.start || start >= node.end) && syntax.functionOf(callee) === node);

/** `export default async function () {}`, or any other value, which is then the result. */
const defaultExport: Form = ({ syntax, editor, defaultExport: exported }) => {
  if (exported?.type !== "ExportDefaultDeclaration") return undefined;
  const { declaration } = exported;
  const named = declaredFunction(declaration);
  const node = syntax.functionOf(declaration);
  if (!named) editor.wrap(withoutSemicolon(syntax, exported), `const ${DEFAULT_EXPORT} = (`, ");");
  if (node && isCalled(syntax, node)) return undefined;
  editor.append(`return ${named?.name ?? DEFAULT_EXPORT}${node ? "()" : ""}`);
  return node ? callable(node) : true;
};

/** A script that is one function expression. */
const loneExpression: Form = ({ syntax, editor, statements: [only, another] }) => {
  if (another || only?.type !== "ExpressionStatement" || !isFunction(only.expression)) return undefined;
  editor.wrap(withoutSemicolon(syntax, only), "return (", ")()");
  return callable(only.expression);
};

/** One declared function, or declarations that call nothing around an uncalled `main`. */
const uncalledFunction: Form = ({ syntax, editor, statements }) => {
  const functions = statements.flatMap((statement) => declaredFunction(statement) ?? []);
  const main = statements.length === 1 ? functions[0] : functions.find(({ name }) => name === "main");
  if (!main || !statements.every(({ type }) => type.endsWith("Declaration"))) return undefined;
  const isOutside = (node: AnyNode) => node.start < main.node.start || node.start >= main.node.end;
  if (
    syntax
      .all("Identifier")
      .some((name) => isOutside(name) && syntax.references.get(name)?.isRead() && name.name === main.name)
  )
    return undefined;
  editor.append(`return ${main.name}()`);
  return callable(main.node);
};

const finalStatement = ({ statements }: Script) => {
  const last = statements.findLast(({ type }) => type !== "FunctionDeclaration");
  return last?.type === "ExpressionStatement" ? last : undefined;
};

/** The call at the root of `await main().then(…).catch(…)`, if it runs a function of the script's own. */
function wrapperCallIn(syntax: Syntax, node: AnyNode): NodeOf<"CallExpression"> | undefined {
  if (node.type === "AwaitExpression") return wrapperCallIn(syntax, node.argument);
  if (node.type === "UnaryExpression" && node.operator === "void") return wrapperCallIn(syntax, node.argument);
  if (node.type !== "CallExpression") return undefined;
  const { callee } = node;
  if (callee.type !== "MemberExpression") {
    return (node.arguments.length === 0 || isFunction(callee)) && syntax.functionOf(callee) ? node : undefined;
  }
  return ["then", "catch", "finally"].includes(keyOf(callee) ?? "") ? wrapperCallIn(syntax, callee.object) : undefined;
}

/** `main().catch(console.error)` or `(async () => {})()` at the end. */
const finalWrapperCall: Form = (script) => {
  const { syntax, editor } = script;
  const last = finalStatement(script);
  const call = last && wrapperCallIn(syntax, last.expression);
  if (!last || !call) return undefined;
  const { expression } = last;
  if (expression.type === "UnaryExpression")
    editor.blank({ start: expression.start, end: expression.start + "void".length });
  editor.wrap(withoutSemicolon(syntax, last), "return (", ")");
  editor.wrap(call, `${hook("entry")}(`, ")");
  return call;
};

function isAssignment(node: AnyNode): boolean {
  if (node.type === "SequenceExpression") return isAssignment(node.expressions.at(-1) as AnyNode);
  return (
    node.type === "AssignmentExpression" ||
    node.type === "UpdateExpression" ||
    (node.type === "UnaryExpression" && node.operator === "delete")
  );
}

const finalExpression: Form = (script) => {
  const last = finalStatement(script);
  if (!last || isAssignment(last.expression) || last.directive === "use strict") return undefined;
  script.editor.wrap(withoutSemicolon(script.syntax, last), `return ${hook("last")}((`, "))");
  return true;
};

/** `{ code: "…" }` parses, as a label in a block, and would succeed without doing anything. */
const loneObject: Form = ({ statements: [only, another] }) => {
  const [inner, more] = !another && only?.type === "BlockStatement" ? only.body : [];
  const body = !more && inner?.type === "LabeledStatement" ? inner.body : undefined;
  if (body?.type === "ExpressionStatement" && body.expression.type.endsWith("Literal"))
    throw new Mistake("SyntaxError", DATA_ADVICE, body.start);
  return undefined;
};

const FORMS = [loneObject, defaultExport, loneExpression, uncalledFunction, finalWrapperCall, finalExpression];

/** Drops `export`, which means nothing here, and returns the statement without it. */
function unexported(statement: AnyNode, syntax: Syntax, editor: Editor): AnyNode[] {
  if (statement.type === "ImportDeclaration" || ("source" in statement && statement.source)) {
    throw new Mistake("SyntaxError", `import is not available. ${MODULE_ADVICE}`, statement.start);
  }
  if (statement.type === "ExportDefaultDeclaration") {
    editor.blank({ start: statement.start, end: syntax.text.indexOf("default", statement.start) + "default".length });
    return declaredFunction(statement.declaration) ? [statement.declaration] : [];
  }
  if (statement.type !== "ExportNamedDeclaration") return statement.type === "EmptyStatement" ? [] : [statement];
  editor.blank({ start: statement.start, end: statement.declaration?.start ?? statement.end });
  return statement.declaration ? [statement.declaration] : [];
}

/** Makes the script a function body. Returns the function or call that does its work, if a form found one. */
export function applyForms(syntax: Syntax, editor: Editor): AnyNode | undefined {
  const { body } = syntax.program;
  for (const { start, text } of syntax.rawBlocks) editor.insert(start + 1, JSON.stringify(text).slice(1, -1));
  const script: Script = {
    syntax,
    editor,
    statements: body.flatMap((statement) => unexported(statement, syntax, editor)),
    defaultExport: body.find(({ type }) => type === "ExportDefaultDeclaration"),
  };
  for (const form of FORMS) {
    const entry = form(script);
    if (entry) return entry === true ? undefined : entry;
  }
  return undefined;
}
