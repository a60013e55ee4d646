// Adds the hooks through which the guest follows promises and tool calls. None changes what the script computes.
import type { AnyNode } from "acorn";
import { HOOKS, hook } from "../vm/hooks.ts";
import type { Editor } from "./editor.ts";
import { watchPromises } from "./promises.ts";
import { isFunction, keyOf, type NodeOf, pathOf, rootOf, type Syntax } from "./syntax.ts";

/** `tools.read.call(…)` and `tools.hasOwnProperty(…)` call the language's methods, not tools. */
export const isLanguageMethod = (name: string | undefined): boolean =>
  name !== undefined && name in Function.prototype && name !== "name";

/** The engine would not wait for the iterator of a `for await` to close, so the program does. */
function closeLoop(node: NodeOf<"ForOfStatement">, syntax: Syntax, editor: Editor): void {
  const [loop, error] = [`${HOOKS}_loop`, `${HOOKS}_error`];
  const close = `if(${loop}.isOpen())await ${loop}.close()`;
  let whole: AnyNode = node;
  for (const labelled of syntax.all("LabeledStatement")) if (labelled.body === whole) whole = labelled;
  const after = `}catch(${error}){try{${close}}catch{}throw ${error}}finally{${close}}}`;
  editor.wrap(whole, `{const ${loop}=${hook("loop")}();try{`, after);
  editor.wrap(node.right, `${loop}.over((`, "))");
}

function watchToolCall({ callee, optional }: NodeOf<"CallExpression">, editor: Editor): void {
  const root = rootOf(callee);
  if (callee.type !== "MemberExpression" || root.type !== "Identifier" || root.name !== "tools") return;
  let isProbe = optional;
  for (let step: AnyNode = callee; step.type === "MemberExpression"; step = step.object) isProbe ||= step.optional;
  if (!isProbe && !isLanguageMethod(keyOf(callee))) editor.wrap(root, `${hook("calling")}(`, `,${root.start})`);
}

/** `f`, for the callbacks `f`, `() => f()` and `() => { …; f() }`. */
function lastCalledBy(callback: AnyNode): AnyNode | undefined {
  const body = isFunction(callback) ? callback.body : callback;
  const step = body.type === "BlockStatement" ? body.body.at(-1) : body;
  const last = step?.type === "ExpressionStatement" ? step.expression : step;
  return last?.type === "CallExpression" ? last.callee : last;
}

/** `new Promise((resolve, reject) => { setTimeout(() => reject(…), ms); … })`, or a `resolve` that has another caller. */
function watchDeadlines(syntax: Syntax, editor: Editor): void {
  const executors = new Set<unknown>();
  for (const { callee, arguments: args } of syntax.all("NewExpression"))
    if (pathOf(callee) === "Promise" && isFunction(args[0])) executors.add(args[0]);
  for (const call of executors.size > 0 ? syntax.all("CallExpression") : []) {
    const [callback] = call.arguments;
    const name = callback && pathOf(call.callee) === "setTimeout" ? lastCalledBy(callback) : undefined;
    const { defs: [parameter] = [], references = [] } = (name?.type === "Identifier" && syntax.variableOf(name)) || {};
    const isDeadline = parameter?.type === "Parameter" && (parameter.index === 1 || references.length > 1);
    if (isDeadline && executors.has(parameter.node)) editor.wrap(call, `${hook("watchdog")}(`, ")");
  }
}

function watchStacks(syntax: Syntax, editor: Editor): void {
  // A call there would become the one that `new` makes.
  const classes = new Set(syntax.all("NewExpression").map(({ callee }) => callee.start));
  for (const node of syntax.all("MemberExpression")) {
    if (keyOf(node) === "stack" && pathOf(node.object) && !classes.has(node.start))
      editor.wrap(node.object, `${hook("traced")}(`, ")");
  }
}

export function instrument(syntax: Syntax, editor: Editor): void {
  for (const node of syntax.all("ForOfStatement")) if (node.await) closeLoop(node, syntax, editor);
  watchPromises(syntax, editor);
  for (const node of syntax.all("CallExpression")) watchToolCall(node, editor);
  watchDeadlines(syntax, editor);
  watchStacks(syntax, editor);
}
