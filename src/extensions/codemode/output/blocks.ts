// Lays a script's output out as content blocks, within the budget, and saves what the blocks cannot hold.
import { randomUUID } from "node:crypto";
import { type ContentBlock, type ImageBlock, textBlock } from "../../../base/content.ts";
import { CHARS_PER_TOKEN, type Limits, theLimit, tokensIn } from "../../../base/limits.ts";
import { DAY_MS, OwnFiles } from "../../../base/own-files.ts";
import { count, messageOf, plural } from "../../../base/text.ts";
import type { OutputItem } from "../../../sandbox/output.ts";
import { type Budgeted, fitsIn, shareOut } from "./budget.ts";

export interface LayoutOptions {
  limits: Limits;
  tokens: number;
  /** Text in the order printed, with nothing around it: for a terminal or a pipe rather than a model. */
  isPlain: boolean;
  savesFiles: boolean;
  /** Keeps output that is cut for later scripts, and gives its key. */
  keep?(text: string): string | undefined;
}

export interface Layout {
  content: ContentBlock[];
  notes: string[];
  fullOutputPath?: string;
}

interface Piece extends Budgeted {
  /** Its place among the output's items. */
  position: number;
  heading: string;
  isConsole: boolean;
}

const OUTPUT_FILES = { name: "output", version: 1, bounds: { bytes: 256 * 2 ** 20, ageMs: 7 * DAY_MS } };

function save(data: string | Buffer, extension: string): { path?: string; text: string } {
  try {
    const path = new OwnFiles(OUTPUT_FILES).writeBytes(`${randomUUID().slice(-12)}.${extension}`, data);
    return { path, text: `saved to ${path}` };
  } catch (error) {
    return { text: `could not be saved: ${messageOf(error)}` };
  }
}

/** Providers join blocks in their own ways, so Pi's headings tell a model where one item ends. */
function piecesOf(output: OutputItem[], isPlain: boolean, withHeadings: boolean): Piece[] {
  const total = output.filter((item) => item.type === "text" && !item.console).length;
  const pieces: Piece[] = [];
  let number = 0;
  for (const [position, item] of output.entries()) {
    if (item.type !== "text") continue;
    const heading = !item.console && withHeadings && total > 1 ? `==> text ${++number}/${total} <==\n` : "";
    const overhead = heading.length + (pieces.length > 0 ? 1 : 0);
    pieces.push({ text: item.text.toWellFormed(), overhead, position, heading, isConsole: !!item.console && !isPlain });
  }
  return pieces;
}

const bytesOf = (pieces: Piece[]): number =>
  pieces.reduce((sum, { text, overhead }) => sum + Buffer.byteLength(text) + overhead, 0);

function fitText(
  output: OutputItem[],
  { tokens, limits, isPlain }: LayoutOptions,
): { pieces: Piece[]; whole?: string } {
  let chars = tokens * CHARS_PER_TOKEN;
  const fits = (pieces: Piece[]) =>
    fitsIn(pieces, chars) && (limits.shownBytes === Infinity || bytesOf(pieces) <= limits.shownBytes);
  let all = piecesOf(output, isPlain, !isPlain);
  // Items of one line each need no headings, which would otherwise crowd them out.
  if (!fits(all) && all.every(({ text }) => text.length < 200 && !text.includes("\n")))
    all = piecesOf(output, isPlain, false);
  if (fits(all)) return { pieces: all };
  for (chars = Math.min(chars, limits.shownBytes); ; ) {
    const pieces = shareOut(all, chars);
    const bytes = bytesOf(pieces);
    if (bytes <= limits.shownBytes || chars === 0) return { pieces, whole: all.map(({ text }) => text).join("\n") };
    chars = Math.floor((chars * limits.shownBytes) / bytes);
  }
}

/** A model cannot reach an image's bytes, so each one comes after the path of a copy. */
function placeImages(output: OutputItem[], { limits, savesFiles }: LayoutOptions, notes: string[]) {
  const placed: { position: number; blocks: ContentBlock[] }[] = [];
  const saved = new Map<string, string>();
  let [bytes, omitted] = [0, 0];
  const label = ({ data, mimeType }: ImageBlock) => {
    if (!saved.has(data)) saved.set(data, save(Buffer.from(data, "base64"), mimeType.slice("image/".length)).text);
    return textBlock(`[Image ${saved.get(data)} (${mimeType})]`);
  };
  for (const [position, item] of output.entries()) {
    if (item.type !== "image") continue;
    const size = Buffer.byteLength(item.data, "base64");
    if (bytes + size > limits.imageBytes) omitted++;
    else {
      bytes += size;
      placed.push({ position, blocks: savesFiles ? [label(item), item] : [item] });
    }
  }
  if (omitted > 0) notes.push(`${plural(omitted, "image")} omitted, over ${theLimit(limits, "imageBytes", "bytes")}.`);
  return placed;
}

function joinText(blocks: ContentBlock[]): ContentBlock[] {
  const joined: ContentBlock[] = [];
  for (const block of blocks) {
    const last = joined.at(-1);
    if (block.type === "text" && last?.type === "text") last.text += `\n${block.text}`;
    else joined.push({ ...block });
  }
  return joined;
}

export function layOut(output: OutputItem[], options: LayoutOptions): Layout {
  const notes: string[] = [];
  const { pieces, whole } = fitText(output, options);
  const file = whole !== undefined && options.savesFiles ? save(whole, "txt") : undefined;
  if (whole !== undefined) {
    const size = `The output was ${count(tokensIn(whole.length))} tokens and was truncated.`;
    const key = options.keep?.(whole);
    const places = [
      key && `load(${JSON.stringify(key)}) has all of it.`,
      file && `It ${file.path ? "is " : ""}${file.text}`,
    ];
    notes.push([size, ...places, !key && !file && "Print less."].filter(Boolean).join(" "));
  }
  const texts = pieces
    .filter(({ isConsole }) => !isConsole)
    .map(({ position, heading, text }) => ({ position, blocks: [textBlock(heading + text)] }));
  const blocks = [...texts, ...placeImages(output, options, notes)]
    .sort((a, b) => a.position - b.position)
    .flatMap((each): ContentBlock[] => each.blocks);
  const lines = pieces.filter(({ isConsole }) => isConsole).map(({ text }) => text);
  if (lines.length > 0) blocks.push(textBlock(`<console_output>\n${lines.join("\n")}\n</console_output>`));
  return { content: joinText(blocks), notes, fullOutputPath: file?.path };
}
