// What `codemode run` prints. stdout gets the script's output and nothing else.
import { writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { type ContentBlock, textOf, textsOf } from "../base/content.ts";
import { inert } from "../base/terminal.ts";
import type { CallResult } from "../core/host.ts";
import type { CodemodeDetails } from "../extensions/codemode/details.ts";
import type { OutputItem } from "../sandbox/output.ts";
import { say } from "./context.ts";
import { outputLost } from "./streams.ts";

/** `live` prints each item as it comes. Output with a budget is printed `whole`, since only its end shows what to cut. */
export type OutputMode = "live" | "whole" | "json";

const asLine = (text: string, { isTTY }: NodeJS.WriteStream): string =>
  (isTTY ? inert(text) : text) + (text.endsWith("\n") ? "" : "\n");

function printLine(text: string): void {
  if (outputLost.aborted) return;
  const line = asLine(text, process.stdout);
  try {
    // For a file, Node's stream takes a short write for a whole one.
    if (process.stdout instanceof Socket) process.stdout.write(line);
    else writeFileSync(1, line);
  } catch (error) {
    process.stdout.emit("error", error);
  }
}

/** The line before each image, which says where it was saved. */
const imageLabels = (content: ContentBlock[]): string[] =>
  content.flatMap((block, index) =>
    block.type === "text" && content[index + 1]?.type === "image" ? (/\[Image .*\]$/.exec(block.text) ?? []) : [],
  );

export function printItem(item: OutputItem, mode: OutputMode): void {
  if (item.type !== "text") return;
  if (item.stderr) process.stderr.write(asLine(item.text, process.stderr));
  else if (mode === "live") printLine(item.text);
}

export function printResult(result: CallResult, mode: OutputMode): void {
  const { content, details } = result;
  if (mode === "json") printLine(JSON.stringify(result));
  // Source that could not be used at all has no details, and its content is the error.
  else if (!details) say(textOf(content));
  else {
    const { notes = [], failure, tallies, exitCode } = details as CodemodeDetails;
    for (const text of mode === "live" ? imageLabels(content) : textsOf(content)) printLine(text);
    for (const note of notes) say(note);
    // A script that chose its exit code has said what it wants to, unless it leaves effects half done.
    if (exitCode && !failure?.canResume) return;
    if (failure) say(tallies?.length ? `${failure.text}\n${failure.calls}` : failure.text);
  }
}
