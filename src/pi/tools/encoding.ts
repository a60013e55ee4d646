// Pi's tools decode every file as UTF-8, so a U+FFFD may be a file's own or stand for bytes that were lost.
// The disk tells which. Only that verdict leaves it.
import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import { NotTextError } from "../../base/utf8.ts";
import type { ToolCall } from "../../extensions/codemode/calls/knowledge.ts";
import { findPath } from "./paths.ts";
import { withShell } from "./refusals.ts";

export const REPLACEMENT = "\uFFFD";

/** By call, so that the pages of one file cost one look. */
const verdicts = new WeakMap<ToolCall, boolean>();

/** `undefined` for a file that is not here, which the tools may still reach elsewhere. */
export async function bytesOnDisk(path: string): Promise<Buffer | undefined> {
  try {
    return (await stat(path)).isFile() ? await readFile(path) : undefined;
  } catch {
    return undefined;
  }
}

export function notText(call: ToolCall): NotTextError {
  const how = call.otherTool("bash")
    ? "Look at it by iconv or base64, and change it by LC_ALL=C sed,"
    : "Work on its bytes";
  return new NotTextError(String(call.args.path), `Writing it back as text would corrupt it.${withShell(call, how)}`);
}

async function ownsReplacements(call: ToolCall): Promise<boolean> {
  if (!verdicts.has(call)) {
    const bytes = await bytesOnDisk(findPath(String(call.args.path), call.script.cwd));
    verdicts.set(call, !!bytes && isUtf8(bytes) && bytes.includes(REPLACEMENT));
  }
  return verdicts.get(call) === true;
}

/** Throws unless `text`, which is of the file that `call` reads, can be written back as it was. */
export async function requireText(text: string, call: ToolCall): Promise<void> {
  if (text.includes("\0") || (text.includes(REPLACEMENT) && !(await ownsReplacements(call)))) throw notText(call);
}
