// The error for a file that is not text. Its advice must not lead to a corrupted file.
import { NotTextError } from "../../base/utf8.ts";
import type { ToolCall } from "../../extensions/codemode/calls/knowledge.ts";
import { shellOf } from "./shell.ts";

export function notText(call: ToolCall): NotTextError {
  const shell = shellOf(call);
  const how = shell === "tools.bash" ? " (iconv or base64 to look, LC_ALL=C sed to change)" : "";
  const route = shell ? ` Work on its bytes with ${shell}${how}.` : "";
  return new NotTextError(String(call.args.path), `Writing it back as text would corrupt it.${route}`);
}
