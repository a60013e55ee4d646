// Fits the codemode extension to Pi: its tools, its models, its terminal and its streaming.
import type { ExtensionAPI, ExtensionContext, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { ExtensionApi } from "../api/extension.ts";
import { Codemode } from "../extensions/codemode/extension.ts";
import { TOOL_NAME } from "../extensions/codemode/prompt/texts.ts";
import { piTools } from "./tools/index.ts";
import { UNDO_MESSAGE } from "./undo/entries.ts";
import { Undo } from "./undo/index.ts";
import type { Kit } from "./view/kit.ts";
import { renderers } from "./view/renderers.ts";
import { statusReport } from "./view/status.ts";
import { undoRenderer } from "./view/undo-message.ts";

/** Lets a model write the script as raw text rather than as a JSON string. Any text is a script. */
const SOURCE_GRAMMAR = String.raw`start: SCRIPT
SCRIPT: /[\s\S]+/
`;

function reportSettings(api: ExtensionAPI, codemode: Codemode): void {
  const reported = new Set<string>();
  const report = (_event: unknown, { hasUI, ui }: ExtensionContext) => {
    for (const problem of codemode.problems.filter((each) => !reported.has(each))) {
      reported.add(problem);
      const message = `${problem}. The default is used.`;
      if (hasUI) ui.notify(message, "warning");
      else console.error(message);
    }
  };
  api.on("session_start", report);
  api.on("before_agent_start", report);
}

/** A model takes longer to write a script than a worker takes to start. */
function warmWhileStreaming(api: ExtensionAPI, codemode: Codemode): void {
  let warmed = 0;
  api.on("message_update", ({ assistantMessageEvent: event }) => {
    if (event.type !== "toolcall_start" && event.type !== "toolcall_delta") return;
    const scripts = event.partial.content.filter(
      (block) => block.type === "toolCall" && block.name === TOOL_NAME,
    ).length;
    if (scripts > 0 && (event.type === "toolcall_start" || scripts !== warmed)) codemode.warm(scripts);
    warmed = scripts;
  });
}

function addCommand(api: ExtensionAPI, codemode: Codemode, undo: Undo): void {
  api.registerCommand(TOOL_NAME, {
    description: "Show codemode's totals, settings and store, or undo the last script's changes to files",
    getArgumentCompletions: (typed) =>
      "undo".startsWith(typed) && typed !== "undo"
        ? [{ value: "undo", label: "undo", description: "Put back the files that the last script changed" }]
        : null,
    async handler(args, context) {
      const { sessionManager, ui } = context;
      const action = args.trim().toLowerCase();
      if (action === "undo") {
        if (await undo.run(context, codemode.settings.limits)) codemode.noteOutsideEffect(sessionManager);
      } else if (action) ui.notify("Use /codemode or /codemode undo, with nothing after it.", "warning");
      else {
        const store = (await codemode.runner()).storeSizes(sessionManager);
        ui.notify(statusReport(sessionManager.getBranch(), codemode.settings, codemode.declaredTokens, store), "info");
      }
    },
  });
}

export const piExtension = (kit: Kit) => (api: ExtensionAPI) => {
  const undo = new Undo(api);
  const codemode = new Codemode(api as ExtensionApi, {
    knowledge: undo.recording(piTools),
    canUndo: true,
    modelsOf: (context) => (context as unknown as ExtensionContext).modelRegistry,
    defaults: { limits: { timeoutMs: Infinity } },
  });
  api.registerTool({
    ...(codemode.tool as unknown as ToolDefinition),
    // A script waits for the servers that it needs, so none has to be ready before it starts.
    reachesTools: () => [],
    constrainedSampling: { type: "grammar", variants: { openai_lark: SOURCE_GRAMMAR } },
    ...renderers(kit),
  });
  addCommand(api, codemode, undo);
  api.registerMessageRenderer(UNDO_MESSAGE, undoRenderer(kit));
  api.on("user_bash", (_event, { sessionManager }) => codemode.noteOutsideEffect(sessionManager));
  api.on("before_agent_start", async (_event, { sessionManager }) => {
    const content = await codemode.newsOfKill(sessionManager);
    return content ? { message: { customType: TOOL_NAME, content, display: true } } : undefined;
  });
  reportSettings(api, codemode);
  warmWhileStreaming(api, codemode);
};
