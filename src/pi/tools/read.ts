// Pi's `read` gives 2,000 lines or 50 KB at a time, and a notice. This puts the pages back together.
import type { CallOutcome } from "../../api/extension.ts";
import { textsOf } from "../../base/content.ts";
import { isObject } from "../../base/json.ts";
import { theLimit } from "../../base/limits.ts";
import { errorOf, type Fetched, type ToolCall } from "../../extensions/codemode/calls/knowledge.ts";
import { wholeValueOf } from "./plain.ts";
import { cutIn } from "./truncation.ts";

const PAGE_NOTICE = /^\n\n\[Showing lines \d+-\d+ of \d+[^\n]*\. Use offset=(\d+) to continue\.\]/;
const LIMIT_NOTICE = /^\n\n\[\d+ more lines in file\. Use offset=(\d+) to continue\.\]$/;
const UNDECODED_IMAGE = /^Read image file (.+) \[image\/\w+\]\n(\[Image omitted: .*\])$/;

/** The text before its last notice, if that is one of this kind and points at `offset`. */
function beforeNotice(text: string, notice: RegExp, offset: number): string | undefined {
  const start = text.lastIndexOf(notice === PAGE_NOTICE ? "\n\n[Showing lines " : "\n\n[");
  return start >= 0 && Number(notice.exec(text.slice(start))?.[1]) === offset ? text.slice(0, start) : undefined;
}

/** The first block is the tool's own, as Pi's structured value has it. Hooks add theirs after it. */
function textIn(outcome: CallOutcome): string {
  if (outcome.isError) throw new Error(errorOf(outcome));
  return textsOf(outcome.result.content)[0] ?? "";
}

/** The last page has no details, so a notice is told from a file's own text by the lines that it would leave. */
function lastPage(text: string, offset: number, limit: number | undefined): string {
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

function imageIn(outcome: CallOutcome, path: string): object | undefined {
  const note = textIn(outcome);
  const image = outcome.result.content.find((block) => block.type === "image");
  if (image) return { ...image, note };
  const [, shown, reason] = UNDECODED_IMAGE.exec(note) ?? [];
  if (shown?.split(/[\\/]/).at(-1) !== path.split(/[\\/]/).at(-1)) return undefined;
  throw new Error(`${path} is an image that did not decode. ${reason} Convert it with tools.bash.`);
}

export async function fetchFile({ tool, args, limits, execute }: ToolCall): Promise<Fetched> {
  const path = String(args.path);
  let [offset, limit] = [lineNumber("offset", args.offset) || 1, lineNumber("limit", args.limit)];
  let outcome = await execute(args);
  // Another extension's tool that only shares the name.
  const { structuredContent } = outcome.result;
  if (typeof structuredContent === "object" && !(isObject(structuredContent) && structuredContent.type === "image"))
    return wholeValueOf(tool, outcome);
  const image = imageIn(outcome, path);
  if (image) return { value: image };

  const pages: string[] = [];
  let bytesLeft: number | undefined;
  for (let cut = cutIn(outcome); cut; cut = cutIn(outcome)) {
    if (cut.firstLineExceedsLimit) {
      throw new Error(
        `Line ${offset} of ${path} is longer than read can give. Get the file with tools.bash({ command: "cat FILE" }).`,
      );
    }
    if (cut.totalBytes > limits.dataBytes) {
      throw new Error(
        `${path} is over ${theLimit(limits, "dataBytes", "bytes")}. Read it in parts with offset and limit, or filter it with tools.bash.`,
      );
    }
    if (bytesLeft !== undefined && cut.totalBytes !== bytesLeft)
      throw new Error(`${path} changed while it was being read. Read it again.`);
    offset += cut.outputLines;
    const page = cut.outputLines > 0 ? beforeNotice(textIn(outcome), PAGE_NOTICE, offset) : undefined;
    if (page === undefined)
      throw new Error(`read cut ${path} in a way that cannot be continued. Read it in parts with offset and limit.`);
    pages.push(page);
    bytesLeft = cut.totalBytes - cut.outputBytes - 1;
    if (limit !== undefined) limit -= cut.outputLines;
    outcome = await execute({ ...args, offset, ...(limit !== undefined && { limit }) });
  }
  pages.push(lastPage(textIn(outcome), offset, limit));

  const text = pages.join("\n");
  if (text.includes("\0") || text.includes("\uFFFD")) {
    throw new Error(
      `${path} is not UTF-8 text (it has NUL or U+FFFD), and read would corrupt it. Use tools.bash with iconv or base64.`,
    );
  }
  return { value: text };
}
