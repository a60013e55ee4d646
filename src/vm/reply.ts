import { type McpResult, textOf } from "../base/content.ts";
import { clip, messageOf } from "../base/text.ts";
import { pack } from "./binary/pack.ts";
import { bytesOf, type Packed } from "./binary/packed.ts";
import { unpack } from "./binary/unpack.ts";
import { type ErrorInfo, ReplyKind, type ResultFailure } from "./protocol.ts";

const FAILURE_CHARS = 500;

/** A call's outcome as the guest will get it. */
export interface Reply {
  kind: ReplyKind;
  value: Packed;
  failure?: ResultFailure;
}

export const valueIn = ({ value }: Reply): unknown => unpack(bytesOf(value));

/** An MCP result with `isError` is marked as a failure even if none is given. */
export function replyWith(value: unknown, kind: ReplyKind = ReplyKind.value, given?: ResultFailure): Reply {
  const { isError, content } = kind === ReplyKind.mcpResult ? (value as McpResult) : ({} as McpResult);
  const failure = given ?? (isError === true ? { text: textOf(content), fields: ["isError"] } : undefined);
  try {
    return { kind, value: pack(value), failure: failure && { ...failure, text: clip(failure.text, FAILURE_CHARS) } };
  } catch (error) {
    const cause = error instanceof RangeError ? "it is circular, or too deep or large" : messageOf(error);
    throw new TypeError(`The call ran, but its result cannot be given to a script: ${cause}`);
  }
}

export const errorInfo = (error: unknown): ErrorInfo => ({
  name: error instanceof Error ? error.name : "Error",
  message: messageOf(error),
});

export const errorReply = (error: unknown): Reply => replyWith(errorInfo(error), ReplyKind.error);
