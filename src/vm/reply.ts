import { messageOf } from "../base/text.ts";
import { bytesOf, type Packed } from "./binary/packed.ts";
import { unpack } from "./binary/unpack.ts";
import type { ErrorInfo, ReplyKind, ResultFailure } from "./protocol.ts";

/** A call's outcome as the guest will get it. */
export interface Reply {
  kind: ReplyKind;
  value: Packed;
  failure?: ResultFailure;
}

export const valueIn = ({ value }: Reply): unknown => unpack(bytesOf(value));

export const errorInfo = (error: unknown): ErrorInfo => ({
  name: error instanceof Error ? error.name : "Error",
  message: messageOf(error),
});
