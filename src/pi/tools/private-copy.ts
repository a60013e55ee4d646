// Text that came by another route is put before a tool's hooks as a file, in a folder that only the user can open.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, parse } from "node:path";
import type { CallOutcome } from "../../api/extension.ts";
import type { JsonObject } from "../../base/json.ts";
import { errorOf, type ToolCall } from "../../extensions/codemode/calls/knowledge.ts";

/** `use` gets a place that ends in all of `original`, for hooks that go by a file's name or folder. */
export async function withPrivateCopy<T>(
  original: string,
  use: (place: string, folder: string) => Promise<T>,
): Promise<T> {
  const folder = mkdtempSync(join(tmpdir(), "codemode-copy-"));
  try {
    return await use(join(folder, original.slice(parse(original).root.length)), folder);
  } finally {
    rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

/** Calls the tool on a copy. A refusal says so, as the script never named that path. */
export async function onCopy(call: ToolCall, args: JsonObject): Promise<CallOutcome> {
  const outcome = await call.execute(args);
  if (outcome.isError) throw new Error(`${call.tool.name} failed on a temporary copy (${errorOf(outcome)})`);
  return outcome;
}
