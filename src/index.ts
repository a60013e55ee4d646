// The library. docs/library.md shows how the parts fit.

export type { Exposure, SessionEntry, ToolContext, ToolResult } from "./api/extension.ts";
export type { Namespace, ToolAnnotations, ToolSpec } from "./api/tool.ts";
export type { ContentBlock } from "./base/content.ts";
export { DEFAULT_LIMITS, type Limits } from "./base/limits.ts";
export {
  type ApprovalRequest,
  type Approver,
  type AskedCall,
  type Decision,
  describeCalls,
  describeRequest,
} from "./core/approval-request.ts";
export type { CallOptions } from "./core/call-scope.ts";
export { type Config, loadConfig } from "./core/config/config.ts";
export { type CreateHostOptions, createHost } from "./core/create-host.ts";
export { type CallResult, Host, type HostOptions, type Offer } from "./core/host.ts";
export type { Answer, Asker, Question } from "./core/mcp/questions.ts";
export type { ServerConfig } from "./core/mcp/server-config.ts";
export { McpServers } from "./core/mcp/servers.ts";
export type { NestedCalls } from "./core/nested-tool-calls.ts";
export type { ToolCallEvent, ToolResultEvent } from "./core/pipeline.ts";
export type { HostContext, HostTool } from "./core/registry.ts";
export { openSessionFile, type SessionFile } from "./core/session-file.ts";
export { SessionLog } from "./core/session-log.ts";
export type { CodemodeDetails } from "./extensions/codemode/details.ts";
export {
  CodemodeSandbox,
  type ExecuteOptions,
  type SandboxOptions,
  type SandboxResult,
  type SandboxTool,
} from "./sandbox/codemode-sandbox.ts";
export type { ScriptFailure } from "./sandbox/failure.ts";
export type { OutputItem } from "./sandbox/output.ts";
export type { StoreWrites } from "./sandbox/store.ts";
export { CodemodeSourceError } from "./script/options.ts";
