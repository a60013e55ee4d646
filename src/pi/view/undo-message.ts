// What an undo said. Pi would draw it as Markdown, and `__init__.py` would lose its underscores.
import type { MessageRenderer } from "@earendil-works/pi-coding-agent";
import { displayed, type Kit } from "./kit.ts";

export const undoRenderer =
  ({ wrapTextWithAnsi }: Kit): MessageRenderer =>
  ({ content }, _options, theme) => ({
    render: (width) =>
      displayed(String(content))
        .split("\n")
        .flatMap((line) => {
          const color = line.startsWith("Left alone") ? "warning" : "text";
          return wrapTextWithAnsi(line, Math.max(1, width - 2)).map((row) => ` ${theme.fg(color, row)}`);
        }),
    invalidate() {},
  });
