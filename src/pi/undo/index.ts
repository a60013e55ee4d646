// `/codemode undo`, as Pi's start-up sees it. A session whose scripts only read loads none of the rest.
import type { ExtensionAPI, ExtensionCommandContext } from "@earendil-works/pi-coding-agent";
import type { Limits } from "../../base/limits.ts";
import { fetchPlain, type ToolKnowledge } from "../../extensions/codemode/calls/knowledge.ts";
import type { History } from "./history.ts";

/** Which tool finds a file as each of these does: an edit looks for one that exists. */
const FINDS_FILES_AS = new Map([
  ["write", "write"],
  ["edit", "read"],
]);

export class Undo {
  readonly #api: ExtensionAPI;
  #history: Promise<History> | undefined;

  constructor(api: ExtensionAPI) {
    this.#api = api;
  }

  /** The same knowledge, with each write and edit recorded. */
  recording(knowledge: ToolKnowledge): ToolKnowledge {
    const { fetch = fetchPlain } = knowledge;
    return {
      ...knowledge,
      fetch: (call) => {
        const finder = FINDS_FILES_AS.get(call.tool.name);
        const file = finder && knowledge.fileOf?.(finder, call.args, call.script.cwd);
        return file ? this.#load().then((history) => history.record(call, file.path, fetch)) : fetch(call);
      },
    };
  }

  /** Takes back the files of the last script that changed any, and says whether there was one. */
  async run(context: ExtensionCommandContext, limits: Limits): Promise<boolean> {
    // Waiting for the turn to end would undo a script that the person has not seen yet.
    if (!context.isIdle()) {
      context.ui.notify("Nothing was undone, as the model is still working. Stop it first.", "warning");
      return false;
    }
    const hasUndone = await (await this.#load()).undo(context, limits);
    if (!hasUndone) context.ui.notify("No script of this branch has changes to files left to undo.", "info");
    return hasUndone;
  }

  #load(): Promise<History> {
    this.#history ??= import("./history.ts").then(({ History }) => new History(this.#api));
    return this.#history;
  }
}
