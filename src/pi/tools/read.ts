// Pi's `read` gives 2,000 lines or 50 KB at a time, and a notice. This puts the pages back together.
import type { CallOutcome } from "../../api/extension.ts";
import { isObject } from "../../base/json.ts";
import { theLimit } from "../../base/limits.ts";
import { NotTextError } from "../../base/utf8.ts";
import type { Fetched, ToolCall } from "../../extensions/codemode/calls/knowledge.ts";
import { requireText } from "./encoding.ts";
import { asReadShows, linesFrom } from "./long-lines.ts";
import { findPath } from "./paths.ts";
import { wholeValueOf } from "./plain.ts";
import { withShell } from "./refusals.ts";
import { cutIn, textIn } from "./truncation.ts";
import { FileChanged, type Reading, readUnchanged } from "./unchanged.ts";

const PAGE_NOTICE = {
  start: "\n\n[Showing lines ",
  pattern: /^\n\n\[Showing lines \d+-\d+ of \d+[^\n]*\. Use offset=(\d+) to continue\.\]/,
};
const LIMIT_NOTICE = { start: "\n\n[", pattern: /^\n\n\[\d+ more lines in file\. Use offset=(\d+) to continue\.\]$/ };
const UNDECODED_IMAGE = /^Read image file (.+) \[image\/\w+\]\n(\[Image omitted: .*\])$/;

interface Span {
  offset: number;
  limit: number | undefined;
}

/** The text before its last notice, if that is one of this kind and points at `offset`. */
function beforeNotice(text: string, { start, pattern }: typeof PAGE_NOTICE, offset: number): string | undefined {
  const at = text.lastIndexOf(start);
  return at >= 0 && Number(pattern.exec(text.slice(at))?.[1]) === offset ? text.slice(0, at) : undefined;
}

/** The last page has no details, so a notice is told from a file's own text by the lines that it would leave. */
function lastPage(text: string, { offset, limit }: Span): string {
  if (limit === undefined) return text;
  const lines = beforeNotice(text, LIMIT_NOTICE, offset + limit);
  return lines !== undefined && text.split("\n").length > limit ? lines : text;
}

/** Pi coerces a number that comes as text, and reads fractions and negatives in ways that cannot be paged. */
function lineNumber(name: string, value: unknown): number | undefined {
  if (value == null) return undefined;
  if (Number.isInteger(Number(value)) && Number(value) >= 0) return Number(value);
  throw new TypeError(`read: ${name} must be a whole number of lines, not ${JSON.stringify(value)}`);
}

/** The value of a result that is no text: an image, or that of another extension's tool which only shares the name. */
function otherValueIn(outcome: CallOutcome, call: ToolCall): Fetched | undefined {
  const { structuredContent, content } = outcome.result;
  if (typeof structuredContent === "object" && !(isObject(structuredContent) && structuredContent.type === "image"))
    return wholeValueOf(call.tool, outcome);
  const [path, note] = [String(call.args.path), textIn(outcome)];
  const image = content.find((block) => block.type === "image");
  if (image) return { value: { ...image, note } };
  const [, shown, reason] = UNDECODED_IMAGE.exec(note) ?? [];
  if (shown?.split(/[\\/]/).at(-1) !== path.split(/[\\/]/).at(-1)) return undefined;
  throw new Error(`${path} is an image that did not decode. ${reason}${withShell(call, "Convert it")}`);
}

async function readPages(first: CallOutcome, span: Span, call: ToolCall): Promise<Reading> {
  const { args, limits, execute } = call;
  const total = cutIn(first)?.totalBytes;
  if (total === undefined) return { text: lastPage(textIn(first), span) };
  if (total > limits.dataBytes) {
    throw new Error(
      `${args.path} is over ${theLimit(limits, "dataBytes", "bytes")}. Read it in parts with offset and limit.${withShell(call, "Or filter it")}`,
    );
  }

  const pages: string[] = [];
  const longPages: number[] = [];
  let raw: { file: string; lines: string[]; offset: number } | undefined;
  let changedByHook: string | undefined;
  let { offset, limit } = span;
  let bytesLeft: number | undefined;
  for (let outcome = first; ; outcome = await execute({ ...args, offset, ...(limit !== undefined && { limit }) })) {
    const [text, cut] = [textIn(outcome), cutIn(outcome)];
    if (!cut) {
      const [page, unhooked] = [lastPage(text, { offset, limit }), raw?.lines.slice(offset - raw.offset).join("\n")];
      if (page !== unhooked) changedByHook ??= unhooked;
      pages.push(page);
      break;
    }
    if (bytesLeft !== undefined && cut.totalBytes !== bytesLeft) throw new FileChanged();
    if (cut.firstLineExceedsLimit) {
      raw ??= { ...(await linesFrom({ offset, limit, notice: text, cut }, call)), offset };
      longPages.push(pages.length);
      pages.push(raw.lines[offset - raw.offset] ?? "");
      if (offset - raw.offset + 1 >= raw.lines.length) break;
    } else {
      const page = cut.outputLines > 0 ? beforeNotice(text, PAGE_NOTICE, offset + cut.outputLines) : undefined;
      if (page === undefined) {
        throw new Error(
          `read cut ${args.path} in a way that cannot be continued. Read it in parts with offset and limit.`,
        );
      }
      await requireText(page, call);
      if (page !== cut.content) changedByHook ??= cut.content;
      pages.push(page);
    }
    const lines = cut.outputLines || 1;
    bytesLeft = cut.firstLineExceedsLimit ? undefined : cut.totalBytes - cut.outputBytes - 1;
    offset += lines;
    if (limit !== undefined) limit -= lines;
  }

  if (raw) {
    const lines = longPages.map((at) => pages[at] as string);
    const shown = await asReadShows(lines, raw.file, changedByHook, call);
    for (const [index, at] of longPages.entries()) pages[at] = shown[index] as string;
  }
  const isAll = span.offset === 1 && span.limit === undefined;
  return { text: pages.join("\n"), fits: (fileBytes) => (isAll ? fileBytes === total : fileBytes >= total) };
}

export async function fetchFile(call: ToolCall): Promise<Fetched> {
  const { args, script, execute } = call;
  const span = { offset: lineNumber("offset", args.offset) || 1, limit: lineNumber("limit", args.limit) };
  let other: Fetched | undefined;
  const text = await readUnchanged(findPath(String(args.path), script.cwd), async () => {
    const first = await execute(args);
    other = otherValueIn(first, call);
    const reading = other ? { text: "" } : await readPages(first, span, call);
    await requireText(reading.text, call);
    return reading;
  });
  if (text === undefined) throw new Error(`${args.path} changed while it was being read. Read it again.`);
  return other ?? { value: text };
}

/** A file's text by way of `read`, for a call of another tool. */
export async function fetchText(call: ToolCall, path: string): Promise<string> {
  const execute = call.otherTool("read");
  if (!execute) throw new Error(`no tool can give the text of ${path}`);
  const { value } = await fetchFile({ ...call, tool: { name: "read" }, args: { path }, execute });
  if (typeof value !== "string") throw new NotTextError(path);
  return value;
}
