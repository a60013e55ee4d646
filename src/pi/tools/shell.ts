// Pi's shell tools give a script up to 1 MiB, and leave longer output in a file.
import { isObject } from "../../base/json.ts";
import { errorOf, type Fetched, type ToolCall } from "../../extensions/codemode/calls/knowledge.ts";
import { type CommandResult, resultIn } from "./command-result.ts";
import { HelperShell } from "./helper-shell.ts";
import { wholeValueOf } from "./plain.ts";
import { clauseOf } from "./refusals.ts";

async function completed(result: CommandResult, call: ToolCall): Promise<CommandResult> {
  const { full_output_path: _path, full_output_error: _error, ...rest } = result;
  try {
    if (call.tool.name !== "bash") throw new Error(result.full_output_error ?? "it is over 1 MiB");
    return { ...rest, output: await new HelperShell(call.execute, call.limits).rest(result), truncated: false };
  } catch (error) {
    const reading = call.otherTool("read") ? ", or get it with tools.read" : "";
    throw new Error(
      `The command ran, but its long output cannot be had whole: ${clauseOf(error)}. Do not run it again for its effects. To get such output, send it to a UTF-8 file and filter that with tools.${call.tool.name}${reading}.`,
    );
  }
}

export async function fetchCommand(call: ToolCall): Promise<Fetched> {
  const outcome = await call.execute(call.args);
  const { structuredContent } = outcome.result;
  const isPisShape =
    structuredContent === undefined || (isObject(structuredContent) && "exit_code" in structuredContent);
  if (!call.tool.outputSchema || !isPisShape) return wholeValueOf(call.tool, outcome);
  const first = resultIn(outcome);
  const value = first.truncated ? await completed(first, call) : first;
  return {
    value,
    failure: outcome.isError || value.exit_code ? errorOf(outcome) : undefined,
    facts: { exitCode: value.exit_code },
  };
}
