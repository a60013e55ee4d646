// What Pi's error texts tell.
import type { CallOutcome, Fault } from "../../api/extension.ts";
import { isMcpTool, type ToolSpec } from "../../api/tool.ts";
import { statedDelayIn } from "../../extensions/codemode/calls/error-texts.ts";
import { errorOf } from "../../extensions/codemode/calls/knowledge.ts";

const COMMAND_TEXTS = {
  unknown: /Command (timed out after [^\n]+|aborted|terminated without an exit code)$/,
  refused: /Command exited with code -?\d+$/,
};
const MCP_TEXTS = {
  unsent: /^MCP server "[^\n]*" (is shut down|failed to connect|requires sign-in)/,
  unknown:
    /^MCP (HTTP request failed with status (5\d\d|408)|server accepted request|.*(exceeds|dropped))|^(Invalid|Unsupported) MCP|^MCP response stream failed|^Unexpected (token|end)| in JSON at position /,
};

/** Pi does not pass on the delay that such an answer states in its header. */
const TURNED_AWAY = /^MCP HTTP request failed with status 429\b/;
const ASSUMED_DELAY_MS = 1000;

/** A validation error ends by echoing the arguments, which the script already has. */
const ECHO = /^(Validation failed[\s\S]*?)\n+Received arguments:/;

export function faultIn(tool: ToolSpec, answer: CallOutcome): Fault | undefined {
  const error = errorOf(answer);
  if (answer.durationMs === undefined) return { outcome: "unsent", message: ECHO.exec(error)?.[1] };
  if (isMcpTool(tool) && TURNED_AWAY.test(error))
    return { outcome: "refused", retryAfterMs: statedDelayIn(error) ?? ASSUMED_DELAY_MS };
  const [outcome] =
    Object.entries(isMcpTool(tool) ? MCP_TEXTS : COMMAND_TEXTS).find(([, text]) => text.test(error)) ?? [];
  return outcome ? ({ outcome } as Fault) : undefined;
}
