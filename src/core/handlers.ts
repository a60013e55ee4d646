// Everything that a host's `on` takes: the events that Pi has too, the pipeline's hooks, and two of this host's own.
import type { Handler, HostEvents } from "../api/extension.ts";
import type { Hooks } from "./pipeline.ts";

/** What can change while a host lives. */
export interface Configuration {
  settings?: { codemode?: unknown };
  allow?: readonly string[];
}

export interface OwnHandlers extends Hooks {
  /** May bring the tools up to date for a call of the model, which keeps them as they are after this. */
  before_call: ((event: { args: unknown; signal: AbortSignal }) => Promise<void> | undefined)[];
  configure: ((changes: Configuration) => void)[];
}

export type Handlers = { [Name in keyof HostEvents]: Handler<Name>[] } & OwnHandlers;

export const noHandlers = (): Handlers => ({
  before_agent_start: [],
  before_call: [],
  tool_call: [],
  tool_result: [],
  tool_execution_end: [],
  configure: [],
  session_shutdown: [],
});
