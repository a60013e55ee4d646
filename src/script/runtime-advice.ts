// Explains the engine's terse errors with what the syntax tree and the tools' results can tell.
import type { AnyNode } from "acorn";
import { clip, oneLine } from "../base/text.ts";
import { closest } from "../catalog/names.ts";
import { callsBehind, isHostCall } from "./origins.ts";
import { pathOf, rootOf, type Syntax } from "./syntax.ts";
import {
  HELPERS,
  MODULE_ADVICE,
  RAW_ADVICE,
  SHELL_ADVICE,
  SHELL_COMMAND,
  shadowAdvice,
  UNAVAILABLE_GLOBALS,
} from "./unavailable.ts";

export interface RuntimeFailure {
  name: string;
  message: string;
  offset: number;
  /** How to call the tool that has the error's `undefinedNameIn`, if there is one. */
  tool: string | undefined;
  /** Where each call stands whose result is still known, oldest first. */
  results: number[];
}

export interface Diagnosis {
  /** The failure's message, made specific, with a line for each piece of advice. */
  message: string;
  /** The indexes of the results that the failing value came from, nearest first. */
  related?: number[];
}

export const undefinedNameIn = (message: string): string | undefined =>
  /^'?([\w$]+)'? is not defined/.exec(message)?.[1];

const NOT_CALLABLE = /^not a (function|constructor)$/;
const isJsonParse = (node: AnyNode): boolean => node.type === "CallExpression" && pathOf(node.callee) === "JSON.parse";
const holds = (node: AnyNode, offset: number): boolean => node.start <= offset && offset < node.end;
const textOf = ({ text }: Syntax, node: AnyNode): string => clip(oneLine(text.slice(node.start, node.end)), 80);

function undefinedName({ message, offset, tool }: RuntimeFailure, syntax: Syntax): string | undefined {
  if (/could not load module/.test(message)) return MODULE_ADVICE;
  const name = undefinedNameIn(message);
  if (!name) return undefined;
  const inTemplate = syntax
    .all("TemplateLiteral")
    .some(({ expressions }) => expressions.some((each) => pathOf(each) === name));
  const line = syntax.text.slice(syntax.text.lastIndexOf("\n", offset) + 1).split("\n", 1)[0] ?? "";
  const declared = syntax.declaredNames;
  const [close] = closest(
    name,
    [...declared, ...HELPERS].filter((each) => each !== name),
    (each) => [each],
  );
  if (UNAVAILABLE_GLOBALS.has(name)) return UNAVAILABLE_GLOBALS.get(name);
  if (line.startsWith(name) && SHELL_COMMAND.test(line)) return SHELL_ADVICE;
  if (tool) return `Call the tool as tools.${tool}(args).`;
  if (inTemplate)
    return `In a template literal, \${${name}} is read as JavaScript. To keep it as text, write \\\${${name}}. ${RAW_ADVICE}`;
  if (declared.includes(name)) return `${name} is declared in another block.`;
  if (name in globalThis) return `This engine lacks ${name}.`;
  return close
    ? `Did you mean ${close}?`
    : "Variables do not outlive their script: pass values on with store() and load().";
}

/** The engine points at the bracket that opens a call's arguments, and at the dot before a property. */
function failedValue({ message, offset }: RuntimeFailure, syntax: Syntax): AnyNode | undefined {
  if (NOT_CALLABLE.test(message)) {
    const calls = [...syntax.all("CallExpression"), ...syntax.all("NewExpression")];
    return calls.find((call) => call.callee.end <= offset && offset < (call.arguments[0]?.start ?? call.end))?.callee;
  }
  const isFailed = (node: AnyNode) =>
    node.type === "MemberExpression"
      ? node.object.end <= offset && message.startsWith("cannot")
      : isJsonParse(node) || /Statement$|Declarator$/.test(node.type);
  return syntax.nodes.find((node) => holds(node, offset) && isFailed(node));
}

function misusedValue(value: AnyNode, failure: RuntimeFailure, syntax: Syntax): Diagnosis {
  const isNotCallable = NOT_CALLABLE.test(failure.message);
  const message = isNotCallable ? `${textOf(syntax, value)} is ${failure.message}` : failure.message;
  const root = rootOf(value);
  const isHelper = root.type === "Identifier" && (root === value ? HELPERS.has(root.name) : root.name === "tools");
  if (isHelper && isNotCallable && syntax.variableOf(root))
    return { message: `${message}\n${shadowAdvice(root.name)}` };
  const calls = callsBehind(value, syntax);
  const unawaited = calls.find(({ call, isAwaited }) => !isAwaited && isHostCall(call));
  if (unawaited) return { message: `${message}\n${textOf(syntax, unawaited.call)} is a promise: add await.` };
  const related = calls.flatMap(({ call }) =>
    failure.results
      .flatMap((offset, index) => (call.start <= offset && offset <= call.callee.end ? index : []))
      .reverse(),
  );
  return { message, related };
}

const ENGINE_TYPE_ERROR =
  /^(not a (function|constructor)|cannot (read|set) property|value is not iterable|not an object|Cannot convert)/i;

export function diagnose(failure: RuntimeFailure, syntax: Syntax): Diagnosis {
  const { name, message } = failure;
  if (name === "ReferenceError")
    return { message: [message, undefinedName(failure, syntax)].filter(Boolean).join(". ") };
  if (message.startsWith("too many arguments"))
    return { message: `${message}. Use concat, reduce or a loop in place of spreading a long array.` };
  const isMisuse = name === "TypeError" && ENGINE_TYPE_ERROR.test(message);
  const isBadJson = name === "SyntaxError" && / JSON( input)? at position /.test(message);
  const value = isMisuse || isBadJson ? failedValue(failure, syntax) : undefined;
  return value ? misusedValue(value, failure, syntax) : { message };
}
