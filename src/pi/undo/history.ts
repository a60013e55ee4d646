// The file changes of a session's scripts: records each in its turn, and takes back the last script's.
// The branch says which script that is. Loaded at the first write or undo.
import type { ExtensionAPI, ExtensionCommandContext, SessionEntry } from "@earendil-works/pi-coding-agent";
import { isObject } from "../../base/json.ts";
import type { Limits } from "../../base/limits.ts";
import { followed } from "../../base/real-path.ts";
import type { Fetched, ScriptFacts, ToolCall } from "../../extensions/codemode/calls/knowledge.ts";
import type { RowFacts } from "../../extensions/codemode/details.ts";
import { Archive, isReal } from "./archive.ts";
import { CHANGES_ENTRY, UNDO_MESSAGE } from "./entries.ts";
import { Recorder } from "./recorder.ts";
import { copiesLeft, reportOf } from "./report.ts";
import { restoreAll } from "./restore.ts";
import { Turns } from "./turns.ts";

const LOG_NAME = /^[\da-f-]{36}$/;

const logIn = (data: unknown): string[] =>
  isObject(data) && LOG_NAME.test(String(data.log)) ? [String(data.log)] : [];

function logsToUndo(branch: SessionEntry[]): string[] {
  const undone = new Set(
    branch.flatMap((entry) =>
      entry.type === "custom_message" && entry.customType === UNDO_MESSAGE ? logIn(entry.details) : [],
    ),
  );
  return branch
    .flatMap((entry) => (entry.type === "custom" && entry.customType === CHANGES_ENTRY ? logIn(entry.data) : []))
    .filter((log) => !undone.has(log))
    .reverse();
}

export class History {
  readonly #api: ExtensionAPI;
  readonly #scripts = new WeakMap<ScriptFacts, { recorder: Recorder; localTools: string[] }>();
  readonly #turns = new Turns();

  constructor(api: ExtensionAPI) {
    this.#api = api;
  }

  /** Runs `fetch` with a record around each call that it makes to change `file`. */
  async record(call: ToolCall, file: string, fetch: (call: ToolCall) => Promise<Fetched>): Promise<Fetched> {
    const { recorder, localTools } = this.#scripts.get(call.script) ?? this.#open(call);
    const path = followed(file);
    let facts: RowFacts = {};
    const execute: ToolCall["execute"] = async (args) => {
      const recorded = await recorder.record({
        path,
        name: String(args.path),
        content: typeof args.content === "string" ? args.content : undefined,
        isKnownLocal: localTools.includes(call.tool.name),
        execute: () => call.execute(args),
      });
      facts = recorded.facts;
      return recorded.outcome;
    };
    // The turn covers the checks before a call too, or a later call could overtake it there.
    const fetched = await this.#turns.take(path, call.signal, () => fetch({ ...call, execute }));
    return { ...fetched, facts: { ...fetched.facts, ...facts } };
  }

  /** Says whether there was a script to undo. */
  async undo({ sessionManager, cwd, ui }: ExtensionCommandContext, limits: Limits): Promise<boolean> {
    await this.#turns.allDone();
    const archive = new Archive(limits.undoBytes);
    for (const log of logsToUndo(sessionManager.getBranch())) {
      const changes = archive.changesIn(log);
      if (changes.length > 0 && !changes.some(isReal)) continue;
      const results = await restoreAll(changes, archive);
      const root = followed(cwd);
      const content = reportOf(results, root);
      this.#api.sendMessage({ customType: UNDO_MESSAGE, content, display: true, details: { log } });
      const copies = copiesLeft(results, root);
      if (copies) ui.notify(copies, "info");
      return true;
    }
    return false;
  }

  #open({ script, limits }: ToolCall) {
    const recorder = new Recorder(script, limits, (log) => this.#api.appendEntry(CHANGES_ENTRY, { log }));
    const own = this.#api.getAllTools().filter(({ sourceInfo }) => sourceInfo.source === "builtin");
    const opened = { recorder, localTools: own.map(({ name }) => name) };
    this.#scripts.set(script, opened);
    return opened;
  }
}
