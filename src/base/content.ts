// Content blocks, as Pi and MCP both write them.
import { isObject, tryParseJson } from "./json.ts";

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

export function textsOf(content: unknown): string[] {
  const blocks: unknown[] = Array.isArray(content) ? content : [];
  return blocks.flatMap((block) => (isObject(block) && block.type === "text" ? [String(block.text)] : []));
}

export const textOf = (content: unknown): string => textsOf(content).join("\n");

/** An MCP `CallToolResult`. */
export interface McpResult {
  content?: unknown;
  structuredContent?: unknown;
  isError?: boolean;
}

/** The data in an MCP result: its structured content, else the JSON in its text, else `undefined`. */
export function payloadOf({ content, structuredContent }: McpResult): unknown {
  if (structuredContent != null) return structuredContent;
  const values = textsOf(content).map(tryParseJson);
  // Some servers send a list as one block for each item; others put a caption beside the one block of data.
  if (!values.includes(undefined)) return values.length > 1 ? values : values[0];
  const data = values.filter((value) => typeof value === "object");
  return data.length === 1 ? data[0] : undefined;
}
