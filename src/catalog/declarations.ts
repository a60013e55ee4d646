// Tools as TypeScript, at three lengths: a bare signature, a brief declaration for lists, and the full one.
import { mcpPayloadSchema, type ToolSpec } from "../api/tool.ts";
import { clip, oneLine } from "../base/text.ts";
import { identifierOf } from "./names.ts";
import { commentText, type Detail, typeOf } from "./schema-type.ts";

const BARE: Detail = { depth: 2, noteChars: 0, enumValues: 8 };
const BRIEF: Detail = { depth: 4, noteChars: 120, enumValues: 24 };
const FULL: Detail = { depth: 12, noteChars: Infinity, enumValues: Infinity };
const SUMMARY_CHARS = 140;
const SIGNATURE_CHARS = 700;

export interface Naming {
  /** The name that scripts call it by. */
  name?: string;
  /** The type of the results that it has given, where its schema says less. */
  seen?: string;
}

/** The first sentence, marked when there is more. */
export function summaryOf(description = "", chars = SUMMARY_CHARS): string {
  const text = description.trim();
  const end = text.search(/(?<!\b(?:e\.g|i\.e|etc|vs))\.\s|。|\n\s*\n/);
  return clip(end < 0 ? oneLine(text) : `${oneLine(text.slice(0, end))}…`, chars);
}

export function argumentsType(tool: ToolSpec, detail: Detail = BARE): string {
  const type = typeOf(tool.parameters, detail);
  return type === "unknown" ? "object" : type;
}

export function resultType(tool: ToolSpec, detail: Detail = BARE, seen?: string): string {
  if (tool.outputSchema === undefined) return "string";
  const payload = mcpPayloadSchema(tool);
  const declared = typeOf(payload ?? tool.outputSchema, detail, tool.outputSchema);
  const isVague = declared === "unknown" || declared === "object";
  if (seen && isVague) return seen;
  return payload === undefined ? declared : isVague ? "McpResult" : `McpResult<${declared}>`;
}

/** How an error shows the right way to call a tool. */
export const signatureOf = (tool: ToolSpec): string =>
  `tools.${identifierOf(tool.name)}(${clip(argumentsType(tool), SIGNATURE_CHARS)})`;

function member(tool: ToolSpec, comment: string, input: Detail, output: Detail, naming: Naming): string {
  const { name = identifierOf(tool.name), seen } = naming;
  // A member called `new` would declare a constructor.
  const key = name === identifierOf(name) && name !== "new" ? name : JSON.stringify(name);
  const doc = comment ? `/** ${commentText(comment)} */\n` : "";
  return `${doc}${key}(args: ${argumentsType(tool, input)}): Promise<${resultType(tool, output, seen)}>;`;
}

function documentation({ description = "", promptGuidelines = [] }: ToolSpec): string {
  return [description.trim(), ...promptGuidelines.map((guideline) => `- ${oneLine(guideline)}`)].join("\n").trim();
}

export const fullMember = (tool: ToolSpec, naming: Naming = {}): string =>
  member(tool, documentation(tool), FULL, FULL, naming);

/** For the prompt, where it may be all that the model reads of the tool. */
export const inlineMember = (tool: ToolSpec): string => member(tool, documentation(tool), BRIEF, BARE, {});

export const briefMember = (tool: ToolSpec, naming: Naming = {}): string =>
  member(tool, summaryOf(tool.description), BRIEF, BARE, naming);

export const bareMember = (tool: ToolSpec, naming: Naming = {}): string =>
  member(tool, summaryOf(tool.description), { ...BARE, depth: 1 }, { ...BARE, depth: 1 }, naming);

const MCP_RESULT =
  "type McpResult<T = unknown> = { json(): T; content: { type: string; text?: string }[]; isError?: boolean };";

export const declare = (members: readonly string[]): string => `declare const tools: {\n${members.join("\n")}\n};`;

/** Declarations, followed by the type that they use if they do. */
export const withTypes = (declarations: string): string =>
  declarations.includes("Promise<McpResult") ? `${declarations}\n${MCP_RESULT}` : declarations;
