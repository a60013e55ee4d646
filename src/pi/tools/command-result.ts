// What Pi's shell tools report of a command.
import type { CallOutcome } from "../../api/extension.ts";
import { textsOf } from "../../base/content.ts";
import { errorOf } from "../../extensions/codemode/calls/knowledge.ts";
import { reportsCut } from "./plain.ts";

export const SHELLS = ["bash", "powershell"];

export interface CommandResult {
  output: string;
  truncated?: boolean;
  full_output_path?: string;
  full_output_error?: string;
  exit_code: number;
  wall_time_seconds?: number;
}

const EXIT_NOTICE = /\n\nCommand exited with code (-?\d+)$/;

/** A hook that replaces the content drops the structured value. The text is then all there is: the file stays shut. */
function fromText(outcome: CallOutcome): CommandResult {
  const [text = ""] = textsOf(outcome.result.content);
  const [notice = "", code = 0] = (outcome.isError && EXIT_NOTICE.exec(text)) || [];
  if (outcome.isError && !notice) throw new Error(errorOf(outcome));
  const output = text.slice(0, text.length - notice.length);
  const truncated = reportsCut(outcome);
  return {
    output: output === "(no output)" ? "" : output,
    truncated,
    ...(truncated && { full_output_error: "a hook left only the end of its output" }),
    exit_code: Number(code),
    wall_time_seconds: Math.round((outcome.durationMs ?? 0) / 100) / 10,
  };
}

/** Throws for a command that was refused or did not end by itself. */
export const resultIn = (outcome: CallOutcome): CommandResult =>
  (outcome.result.structuredContent as CommandResult | undefined) ?? fromText(outcome);
