import { isObject } from "../base/json.ts";

/** A group of tools, such as those of one MCP server. */
export interface Namespace {
  name: string;
  aliases?: readonly string[];
  description?: string;
  instructions?: string;
}

/** A namespace whose tools are still coming. `ready` rejects with the reason when they will not. */
export interface PendingNamespace {
  namespace: Namespace;
  ready: Promise<void>;
  /** For one that has already failed: tries again, when a script asks for it by name. */
  retry?(): Promise<void>;
}

export interface ToolAnnotations {
  readOnlyHint?: boolean;
  destructiveHint?: boolean;
  idempotentHint?: boolean;
  openWorldHint?: boolean;
}

/** What is known of a tool without running it. */
export interface ToolSpec {
  name: string;
  description?: string;
  /** A JSON Schema of the arguments. */
  parameters?: unknown;
  /** A JSON Schema of the result. Without one, a call resolves to text. */
  outputSchema?: unknown;
  namespace?: Namespace;
  annotations?: ToolAnnotations;
  promptGuidelines?: readonly string[];
  /** Whether the tool rewrites its arguments before they are validated, so that its schema does not tell all. */
  preparesArguments?: boolean;
  /** Whether its arguments go out as JSON text, so that a `JSON.rawJSON` integer arrives with all its digits. */
  takesExactIntegers?: boolean;
  /** Its name on its server, where the host's name for it lost letters. */
  ownName?: string;
}

/** The output schema of an MCP tool: the envelope, around the server's own schema if it has one. */
export const mcpResultSchema = (structuredContent: unknown = {}) => ({
  type: "object",
  properties: { content: { type: "array" }, structuredContent, isError: { type: "boolean" } },
  required: ["content"],
});

/** For a tool that resolves to an MCP result, the schema of its structured content. Otherwise `undefined`. */
export function mcpPayloadSchema({ outputSchema }: ToolSpec): unknown {
  const fields = isObject(outputSchema) && outputSchema.properties;
  if (!isObject(fields) || !isObject(fields.content) || fields.content.type !== "array") return undefined;
  return "isError" in fields || "structuredContent" in fields ? (fields.structuredContent ?? {}) : undefined;
}

export const isMcpTool = (tool: ToolSpec): boolean => mcpPayloadSchema(tool) !== undefined;
