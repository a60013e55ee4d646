// Node and the engine compile code as it is used, so a process's first scripts take several times as long as the rest.
// While the model is still writing, throwaway scripts get that done. They reach no host, session or file.
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import type { ExtensionApi, SessionView, ToolContext } from "../../api/extension.ts";
import { textBlock } from "../../base/content.ts";
import type { Settings } from "../../base/settings.ts";
import { pool } from "../../vm/pool.ts";
import { RecordKeeper } from "./resume/record-keeper.ts";
import { type RunnerOptions, ScriptRunner } from "./script-runner.ts";

const ROUNDS = 30;

const api: ExtensionApi = {
  on() {},
  appendEntry() {},
  getSettings: () => ({}),
  getAllTools: () => [],
  getActiveTools: () => [],
  getPendingNamespaces: () => [],
};
const withTools: ToolContext = {
  cwd: "",
  tools: Array.from({ length: 200 }, (_, index) => ({ name: `list_${index}`, description: "Lists rows." })),
  executeTool: async () => ({
    toolCall: { id: "" },
    result: { content: [textBlock("a row\nof text")] },
    isError: false,
  }),
};
/** Only for scripts without calls, whose records would otherwise go to the disk. */
const sessionManager: SessionView = { getSessionId: () => "", getLeafId: () => null, getEntry: () => undefined };
const withSession = { ...withTools, sessionManager };

/** Each is short, since a real script waits for the one that is running. */
const SCRIPTS: [ToolContext, string][] = [
  [withSession, "return 1 + 1"],
  [withSession, 'store("a", 1); return load("a") + (await searchTools("list rows"))[0].name'],
  [withTools, "let all = ''; for (let n = 0; n < 10; n++) all += await tools.list_1({ n }); return all.length"],
  [
    withTools,
    `const pages = await Promise.all(Array.from({ length: 10 }, (_, n) => tools.list_2({ path: "a" + n })));
    return pages.flatMap((page) => page.split("\\n")).filter((line) => line.includes("row")).length`,
  ],
];

let hasBegun = false;

/** Does so once in a process, and keeps no process alive. */
export async function rehearse(settings: Settings, { knowledge }: RunnerOptions): Promise<void> {
  if (hasBegun) return;
  hasBegun = true;
  const runner = new ScriptRunner(api, new RecordKeeper(() => false), { knowledge });
  for (let round = 0; round < ROUNDS; round++) {
    await sleep(1, undefined, { ref: false });
    for (const [context, code] of SCRIPTS) {
      const request = { id: "", code, settings, context, signal: undefined, onUpdate() {} };
      // Limits that are too low for these end it.
      if ((await pool.lend(() => runner.execute(request))).isError) return;
      await nextTurn();
    }
  }
}
