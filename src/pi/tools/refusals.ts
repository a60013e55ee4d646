// The words for data that cannot be given. Advice names only tools that this Pi has, and corrupts no file.
import { type Limits, theLimit } from "../../base/limits.ts";
import { messageOf } from "../../base/text.ts";
import type { ToolCall } from "../../extensions/codemode/calls/knowledge.ts";
import { SHELLS } from "./command-result.ts";

export class TooLarge extends Error {
  constructor(limits: Limits) {
    super(`it is over ${theLimit(limits, "dataBytes", "bytes")}`);
  }
}

/** A reason, to go inside a sentence. */
export const clauseOf = (error: unknown): string => messageOf(error).replace(/\.$/, "");

/** A sentence that says to do `what` with the shell, if there is one. */
export function withShell({ otherTool }: ToolCall, what: string): string {
  const name = SHELLS.find((each) => otherTool(each));
  return name ? ` ${what} with tools.${name}.` : "";
}
