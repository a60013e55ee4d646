// MCP results on their way to the output: the data once, images as images, and no base64 that a model cannot read.
import { isDeepStrictEqual } from "node:util";
import { type ImageBlock, textOf, textsOf } from "../base/content.ts";
import { imageIn } from "../base/images.ts";
import { isObject, type JsonObject, tryParseExactJson } from "../base/json.ts";
import { count } from "../base/text.ts";

export type Show = (image: ImageBlock) => void;

const ENVELOPE = new Set(["content", "structuredContent", "isError", "_meta"]);
const MAX_BASE64_CHARS = 1000;

const isResult = (tree: JsonObject): tree is JsonObject & { content: unknown[] } =>
  Array.isArray(tree.content) && Object.keys(tree).every((key) => ENVELOPE.has(key));

/** The blocks that say more than the structured content does. */
function furtherBlocks(content: unknown[], structured: unknown): unknown[] {
  const shown = [structured, ...(isObject(structured) ? Object.values(structured) : [])];
  const isShown = (value: unknown) => value !== undefined && shown.some((each) => isDeepStrictEqual(each, value));
  const isText = (block: unknown) => isObject(block) && block.type === "text";
  const texts = textsOf(content.filter(isText));
  if (isShown(content)) return [];
  if (isShown(texts) || isShown(texts.map(tryParseExactJson))) return content.filter((block) => !isText(block));
  const repeats = (text: string) => isShown(text) || isShown(tryParseExactJson(text));
  return content.filter((block) => !isText(block) || !repeats(textOf([block])));
}

const isLong = (data: unknown): data is string => typeof data === "string" && data.length > MAX_BASE64_CHARS;
const omitted = (data: string): string => `[${count(data.length)} characters of base64, not printed]`;

function withoutBase64(block: unknown): unknown {
  if (!isObject(block)) return block;
  const { type, data, resource } = block;
  if (isObject(resource) && isLong(resource.blob))
    return { ...block, resource: { ...resource, blob: omitted(resource.blob) } };
  return (type === "audio" || type === "image") && isLong(data) ? { ...block, data: omitted(data) } : block;
}

function brief(result: JsonObject & { content: unknown[] }, show: Show): JsonObject {
  const { content, ...rest } = result;
  const blocks = rest.structuredContent == null ? content : furtherBlocks(content, rest.structuredContent);
  if (blocks.length === 0 && content.length > 0) return rest;
  const shown = blocks.map((block) => {
    const image = imageIn(block);
    if (image) show(image);
    return image ? { type: "image", shown: true } : withoutBase64(block);
  });
  return { ...result, content: shown };
}

/** A printed value in which each result has its data once, and its images go to `show`. Only what changes is copied. */
export function withBriefResults(tree: unknown, show: Show): unknown {
  if (typeof tree !== "object" || tree === null) return tree;
  const fields = (isObject(tree) && isResult(tree) ? brief(tree, show) : tree) as JsonObject;
  let copy: JsonObject | undefined;
  for (const key of Array.isArray(fields) ? fields.keys() : Object.keys(fields)) {
    const field = withBriefResults(fields[key], show);
    if (Object.is(field, fields[key])) continue;
    copy ??= (Array.isArray(fields) ? [...fields] : { ...fields }) as JsonObject;
    copy[key] = field;
  }
  return copy ?? fields;
}
