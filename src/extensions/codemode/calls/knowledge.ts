// What a host can tell codemode about its own tools, and how any other tool's result becomes a script's value.
import type { CallOutcome, Fault } from "../../../api/extension.ts";
import { isMcpTool, type ToolSpec } from "../../../api/tool.ts";
import { textOf } from "../../../base/content.ts";
import { isObject, type JsonObject, tryParseJson } from "../../../base/json.ts";
import type { Limits } from "../../../base/limits.ts";
import type { RowFacts } from "../details.ts";

export interface ScriptFacts {
  /** The id of the `codemode` call. */
  id: string;
  cwd: string;
  /** Tells the model, in the script's result. A note replaces an earlier one on its topic. */
  note(text: string, topic?: string): void;
}

export interface ToolCall {
  tool: ToolSpec;
  args: JsonObject;
  limits: Limits;
  signal: AbortSignal;
  script: ScriptFacts;
  /** Another of the host's tools, for where this one cannot give the rest. Its calls pass the hooks as any do. */
  otherTool(name: string): ToolCall["execute"] | undefined;
  /** Runs this same tool through the host, with the arguments of the call or of a further page. */
  execute(args: JsonObject): Promise<CallOutcome>;
}

export interface Fetched {
  value: unknown;
  /** Set when the value reports a failure, as a non-zero exit code or an MCP `isError` does. */
  failure?: string;
  facts?: RowFacts;
}

export interface ToolKnowledge {
  /** The tool as scripts get it, where that differs from what the model gets. */
  forScripts?(tool: ToolSpec): ToolSpec;
  /** Gets the whole value, or throws. `fetchPlain` by default. */
  fetch?(call: ToolCall): Promise<Fetched>;
  /** What the host's own error texts tell of a call that failed. */
  faultIn?(tool: ToolSpec, outcome: CallOutcome): Fault | undefined;
  /** How to get a tool that the host has and has turned off. */
  explainAbsent?(name: string): string | undefined;
  /** The file that a call reads or replaces, as an absolute path. */
  fileOf?(name: string, args: JsonObject, cwd: string): { path: string; written?: unknown } | undefined;
}

export const hasEffects = ({ annotations }: ToolSpec): boolean => annotations?.readOnlyHint !== true;

export const errorOf = ({ result }: CallOutcome): string =>
  textOf(result.content) || "The tool failed and gave no reason";

export const detailsOf = ({ result }: CallOutcome): JsonObject => (isObject(result.details) ? result.details : {});

/** A structured value where the tool has an output schema, and otherwise its text. */
export function valueOfOutcome(tool: ToolSpec, outcome: CallOutcome): Fetched {
  const { content, structuredContent } = outcome.result;
  const failure = outcome.isError ? errorOf(outcome) : undefined;
  if (tool.outputSchema !== undefined && structuredContent !== undefined) {
    // A hook may have marked the result as an error without touching the value.
    const isFlagged = failure !== undefined && isMcpTool(tool) && isObject(structuredContent);
    return { value: isFlagged ? { ...structuredContent, isError: true } : structuredContent, failure };
  }
  // A hook that replaces a result's content drops its structured value. An MCP result then still names its server.
  const isServerResult = isMcpTool(tool) && (!failure || "server" in detailsOf(outcome));
  if (failure && !isServerResult) throw new Error(failure);
  const text = textOf(content);
  if (isServerResult) return { value: { content, ...(failure && { isError: true }) }, failure };
  const declaresData = isObject(tool.outputSchema) && /^(object|array)$/.test(String(tool.outputSchema.type));
  return { value: (declaresData && tryParseJson(text)) || text };
}

export const fetchPlain = async ({ tool, args, execute }: ToolCall): Promise<Fetched> =>
  valueOfOutcome(tool, await execute(args));
