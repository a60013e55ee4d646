// Turns what a call gave into the reply that the guest gets.
import { setImmediate as nextTurn } from "node:timers/promises";
import { isMcpTool, type ToolSpec } from "../api/tool.ts";
import { type McpResult, textOf } from "../base/content.ts";
import { isObject, type JsonObject } from "../base/json.ts";
import { type Limits, theLimit } from "../base/limits.ts";
import { clip, messageOf } from "../base/text.ts";
import { Packer, pack, Unpackable } from "../vm/binary/pack.ts";
import type { Packed } from "../vm/binary/packed.ts";
import { ReplyKind, type ResultFailure } from "../vm/protocol.ts";
import { errorInfo, type Reply } from "../vm/reply.ts";

const FAILURE_CHARS = 500;
/** The event loop gets a turn after this many members of a large result. */
const MEMBERS_PER_TURN = 250_000;

function causeOf(error: unknown): string {
  if (error instanceof Unpackable) return `it holds a ${error.message}, which JSON cannot carry`;
  return error instanceof RangeError ? "it is circular, or too deep or large" : messageOf(error);
}

async function packRest(packer: Packer, limits: Limits): Promise<Packed> {
  while (packer.size <= limits.heapBytes) {
    await nextTurn();
    const packed = packer.writeSome(MEMBERS_PER_TURN);
    if (packed) return packed;
  }
  throw new Error(`it is circular, or over ${theLimit(limits, "heapBytes", "bytes")}`);
}

/** The fields of a tool's result, if its schema lists them all. */
export function declaredFields({ outputSchema }: ToolSpec): JsonObject | undefined {
  const { properties, additionalProperties } = isObject(outputSchema) ? outputSchema : ({} as JsonObject);
  return isObject(properties) && !additionalProperties ? properties : undefined;
}

export function kindOf(tool: ToolSpec, value: unknown): ReplyKind {
  if (!isObject(value) || typeof value.toJSON === "function") return ReplyKind.value;
  return isMcpTool(tool) ? ReplyKind.mcpResult : declaredFields(tool) ? ReplyKind.record : ReplyKind.value;
}

/** An MCP result with `isError` is marked as a failure even if none is given. */
export async function replyWith(
  value: unknown,
  limits: Limits,
  kind: ReplyKind = ReplyKind.value,
  given?: ResultFailure,
): Promise<Reply> {
  const { isError, content } = kind === ReplyKind.mcpResult ? (value as McpResult) : ({} as McpResult);
  const failure = given ?? (isError === true ? { text: textOf(content), fields: ["isError"] } : undefined);
  try {
    const packer = new Packer(value);
    const packed = packer.writeSome(MEMBERS_PER_TURN) ?? (await packRest(packer, limits));
    return { kind, value: packed, failure: failure && { ...failure, text: clip(failure.text, FAILURE_CHARS) } };
  } catch (error) {
    throw new TypeError(`The call ran, but its result cannot be given to a script: ${causeOf(error)}`);
  }
}

export const errorReply = (error: unknown): Reply => ({ kind: ReplyKind.error, value: pack(errorInfo(error)) });
