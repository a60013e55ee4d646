// Pi's `bash` gives a script up to 1 MiB, and leaves longer output in a file.
import type { CallOutcome } from "../../api/extension.ts";
import { textsOf } from "../../base/content.ts";
import { isObject } from "../../base/json.ts";
import { theLimit } from "../../base/limits.ts";
import { errorOf, type Fetched, type ToolCall } from "../../extensions/codemode/calls/knowledge.ts";
import { reportsCut, wholeValueOf } from "./plain.ts";
import { readSpill } from "./spill.ts";

interface CommandResult {
  output: string;
  truncated?: boolean;
  full_output_path?: string;
  full_output_error?: string;
  exit_code: number;
  wall_time_seconds?: number;
}

const EXIT_NOTICE = /\n\nCommand exited with code (-?\d+)$/;
const ADVICE = "Do not run it again for its effects. To get such output, send it to a file and filter that.";

const refusal = (why: string): Error => new Error(`The command ran, but ${why}. ${ADVICE}`);

/** A hook that replaces the content drops the structured value. The text is then all there is: the file stays shut. */
function fromText(outcome: CallOutcome): CommandResult {
  const [text = ""] = textsOf(outcome.result.content);
  const [notice = "", code = 0] = (outcome.isError && EXIT_NOTICE.exec(text)) || [];
  if (outcome.isError && !notice) throw new Error(errorOf(outcome));
  if (reportsCut(outcome)) throw refusal("a hook left only the end of its output");
  const output = text.slice(0, text.length - notice.length);
  const seconds = Math.round((outcome.durationMs ?? 0) / 100) / 10;
  return {
    output: output === "(no output)" ? "" : output,
    truncated: false,
    exit_code: Number(code),
    wall_time_seconds: seconds,
  };
}

function resultIn(outcome: CallOutcome): CommandResult {
  return (outcome.result.structuredContent as CommandResult | undefined) ?? fromText(outcome);
}

async function completed(result: CommandResult, { tool, limits, execute }: ToolCall): Promise<CommandResult> {
  const { full_output_path: path, full_output_error, ...rest } = result;
  if (!path || tool.name !== "bash")
    throw refusal(`its output was cut${full_output_error ? ` (${full_output_error})` : ""}`);
  const run = async (command: string) => {
    const { output, truncated, exit_code } = resultIn(await execute({ command }));
    if (truncated || exit_code !== 0) throw new Error(output.slice(0, 200));
    return output;
  };
  const tooLarge = `it is over ${theLimit(limits, "dataBytes", "bytes")}`;
  const output = await readSpill({ path, cutOutput: result.output, maxBytes: limits.dataBytes, tooLarge, run }).catch(
    (error: Error) => {
      throw refusal(`its long output cannot be had whole: ${error.message}`);
    },
  );
  return { ...rest, output, truncated: false };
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
