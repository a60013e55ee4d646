// Content blocks, as Pi and MCP both write them.
import { isObject, tryParseExactJson } from "./json.ts";

export interface TextBlock {
  type: "text";
  text: string;
}

export interface ImageBlock {
  type: "image";
  /** Base64. */
  data: string;
  mimeType: string;
}

export type ContentBlock = TextBlock | ImageBlock;

export const textBlock = (text: string): TextBlock => ({ type: "text", text });

/** The texts of text blocks and of embedded resources. */
export function textsOf(content: unknown): string[] {
  const texts: string[] = [];
  for (const block of Array.isArray(content) ? content : []) {
    if (block?.type === "text") texts.push(String(block.text));
    else if (block?.type === "resource" && typeof block.resource?.text === "string") texts.push(block.resource.text);
  }
  return texts;
}

export const textOf = (content: unknown): string => textsOf(content).join("\n");

export const PACKING = "\0packing";

/** An MCP `CallToolResult`. */
export interface McpResult {
  content?: unknown;
  structuredContent?: unknown;
  isError?: boolean;
  /** Ours, and never seen by a script: the data is inside `{ result }`, or is a list with one block for each item. */
  [PACKING]?: "wrapper" | "blocks";
}

const FENCE = /^```(?:json)?\r?\n/;

/** A file may start with a byte order mark, and a server that writes for a model may fence its JSON. */
function unwrapped(text: string): string {
  const inner = text.trim();
  return inner.endsWith("```") && FENCE.test(inner) ? inner.slice(0, -3).replace(FENCE, "") : inner;
}

/** The data in an MCP result: its structured content, else the JSON in its text, else `undefined`. */
export function payloadOf(result: McpResult, tryParse = tryParseExactJson): unknown {
  const { content, structuredContent: data, [PACKING]: packing } = result;
  if (data != null) return packing === "wrapper" && isObject(data) && "result" in data ? data.result : data;
  const values = textsOf(content).map((text) => tryParse(unwrapped(text)));
  if (!values.includes(undefined)) return values.length > 1 ? values : packing === "blocks" ? values.flat() : values[0];
  // Some servers put a caption beside the one block of data.
  const objects = values.filter((value) => typeof value === "object");
  return objects.length === 1 ? objects[0] : undefined;
}
