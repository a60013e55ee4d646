// Pi's `read` refuses a line over 50 KB. The shell gets such lines, and `read` then shows them to its hooks from a copy.
import { mkdir, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { NotTextError } from "../../base/utf8.ts";
import type { ToolCall } from "../../extensions/codemode/calls/knowledge.ts";
import { requireText } from "./encoding.ts";
import { helperShellFor } from "./helper-shell.ts";
import { resolvePath } from "./paths.ts";
import { throughHooks } from "./pieces.ts";
import { onCopy, withPrivateCopy } from "./private-copy.ts";
import { quotedPath } from "./quoting.ts";
import { clauseOf } from "./refusals.ts";
import { cutIn, type Truncation, textIn } from "./truncation.ts";
import { FileChanged } from "./unchanged.ts";

/** It names the file as Pi found it, which may be another spelling than the script's. */
const NOTICE = /^\[Line \d+ is \S+, exceeds \S+ limit\. Use bash: sed -n '\d+p' (.+) \| head -c \d+\]/s;
/** Starts a piece that Pi would take for an image. */
const LEAD = " ";

export interface LongLine {
  offset: number;
  limit: number | undefined;
  notice: string;
  cut: Truncation;
}

async function explained<T>(call: ToolCall, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof FileChanged || error instanceof NotTextError) throw error;
    throw new Error(
      `${call.args.path} has a line over 50 KB, which cannot be had whole: ${clauseOf(error)}. Read the other lines with offset and limit.`,
    );
  }
}

/** The lines from a long one to the last that was asked for. No hook of `read` has seen them. */
export function linesFrom({ offset, limit, notice, cut }: LongLine, call: ToolCall) {
  return explained(call, async () => {
    const shell = helperShellFor(call);
    const [, spelling] = NOTICE.exec(notice) ?? [];
    if (!spelling) throw new Error("a hook replaced what read said of it");
    const file = resolvePath(spelling, call.script.cwd);
    const command =
      limit === undefined
        ? `tail -n +${offset} ${quotedPath(file)}`
        : `head -n ${offset + limit - 1} ${quotedPath(file)} | tail -n +${offset}`;
    const size = Number(await shell.ask(`${command} | wc -c`));
    const text = await shell.output(command);
    await requireText(text, call);
    const lines = text.split("\n");
    const lineEnds = lines.length > (limit ?? Infinity) ? 1 : 0;
    if (size !== cut.totalBytes + lineEnds) throw new FileChanged();
    if (lines.length - (lines.at(-1) === "" ? 1 : 0) - cut.totalLines > lineEnds || lines.length < cut.totalLines)
      throw new Error("a hook on the shell changed the number of lines");
    return { file, lines: lines.slice(0, limit) };
  });
}

/** The lines as the hooks of `read` leave them. `changed` is a page that they changed in the file itself, as it was. */
export function asReadShows(lines: string[], file: string, changed: string | undefined, call: ToolCall) {
  return explained(call, () =>
    withPrivateCopy(file, async (path) => {
      await mkdir(dirname(path), { recursive: true });
      async function show(text: string, lead = ""): Promise<string> {
        await writeFile(path, lead + text);
        const outcome = await onCopy(call, { path });
        const shown = textIn(outcome);
        if (cutIn(outcome)) throw new Error("read cuts even a piece of it");
        if (!lead && shown.startsWith(`Read image file ${path} `)) return show(text, LEAD);
        return shown.slice(lead.length);
      }
      if (changed !== undefined && (await show(changed)) === changed)
        throw new Error("a hook masks this file by its path, and would not mask a copy");
      const shown: string[] = [];
      for (const line of lines) shown.push(await throughHooks(line, show));
      return shown;
    }),
  );
}
