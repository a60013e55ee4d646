import { messageOf } from "../base/text.ts";
import { pack } from "./binary/pack.ts";
import { bytesOf, type Packed } from "./binary/packed.ts";
import { unpack } from "./binary/unpack.ts";
import { type ErrorInfo, ReplyKind } from "./protocol.ts";

/** A call's outcome as the guest will get it. */
export interface Reply {
  kind: ReplyKind;
  value: Packed;
}

export const valueIn = ({ value }: Reply): unknown => unpack(bytesOf(value));

export function replyWith(value: unknown, kind: ReplyKind = ReplyKind.value): Reply {
  try {
    return { kind, value: pack(value) };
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
