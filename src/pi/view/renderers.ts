// Connects the view's drawing functions to Pi's components.
import type { Theme, ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Component } from "@earendil-works/pi-tui";
import { isObject } from "../../base/json.ts";
import type { CodemodeDetails } from "../../extensions/codemode/details.ts";
import type { Canvas, Kit } from "./kit.ts";
import { resultLines } from "./result.ts";
import { scriptLines } from "./script.ts";

type Renderers = Required<Pick<ToolDefinition, "renderCall" | "renderResult">>;
type RenderContext = Parameters<Renderers["renderCall"]>[2];

export function renderers(kit: Kit): Renderers {
  /**
   * Pi draws every frame, and makes a new component for every change, so the lines are kept for each width.
   * Those that tell the time are kept for a second: Pi's spinner brings the frames, so there is no timer to stop.
   */
  function component(
    theme: Theme,
    context: RenderContext,
    { expanded, isPartial: ticks }: { expanded: boolean; isPartial?: boolean },
    draw: (canvas: Canvas) => string[],
  ): Component {
    let drawn: { width: number; now: number; lines: string[] } | undefined;
    return {
      render(width) {
        const now = Date.now();
        if (drawn?.width !== width || (ticks && now - drawn.now >= 1000)) {
          const expandHint = context.keyHint("app.tools.expand", "to expand");
          drawn = { width, now, lines: draw({ ...kit, theme, cwd: context.cwd, width, now, expanded, expandHint }) };
        }
        return drawn.lines;
      },
      invalidate() {
        drawn = undefined;
      },
    };
  }

  return {
    renderCall(args, theme, context) {
      const code = isObject(args) && typeof args.code === "string" ? args.code : "";
      const isStreaming = context.isPartial && !context.argsComplete && !context.executionStarted;
      // Pi asks for the call before the result and draws both afterwards, by when the failed line is known.
      return component(theme, context, { expanded: context.expanded }, (canvas) =>
        scriptLines(canvas, { code, isStreaming, failedLine: context.state.failedLine }),
      );
    },
    renderResult({ content, details: given }, { expanded, isPartial }, theme, context) {
      const details: Partial<CodemodeDetails> = isObject(given) ? given : {};
      const { isError, durationMs } = context;
      context.state.failedLine = details.failure?.line;
      return component(theme, context, { expanded, isPartial }, (canvas) =>
        resultLines(canvas, { content, details, isPartial, isError, durationMs }),
      );
    },
  };
}
