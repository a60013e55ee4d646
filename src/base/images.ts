import type { ImageBlock } from "./content.ts";
import { isObject } from "./json.ts";

/** Matched against the first bytes, in hexadecimal. A declared type is often wrong, and providers refuse those. */
const MAGIC_BYTES = {
  "image/png": /^89504e470d0a1a0a/,
  "image/jpeg": /^ffd8ff/,
  "image/gif": /^474946383[79]61/,
  "image/webp": /^52494646.{8}57454250/,
};

const USAGE = 'image takes a base64 data: URL or a block { type: "image", data, mimeType }';

export function imageTypeOf(bytes: Buffer): string | undefined {
  const start = bytes.toString("hex", 0, 12);
  return Object.entries(MAGIC_BYTES).find(([, magic]) => magic.test(start))?.[0];
}

function fromBase64(base64: unknown): ImageBlock | undefined {
  const bytes = Buffer.from(typeof base64 !== "string" || /[^\w+/=\s-]/.test(base64) ? "" : base64, "base64");
  const mimeType = imageTypeOf(bytes);
  return mimeType ? { type: "image", data: bytes.toString("base64"), mimeType } : undefined;
}

/** The image in an MCP result's block, which may be an embedded file. */
export function imageIn(block: unknown): ImageBlock | undefined {
  if (!isObject(block)) return undefined;
  return fromBase64(isObject(block.resource) ? block.resource.blob : block.type === "image" && block.data);
}

function sourceOf(value: unknown): unknown {
  if (!isObject(value)) return value;
  const images = Array.isArray(value.content) ? value.content.flatMap((block) => imageIn(block) ?? []) : [];
  return sourceOf(images.length === 1 ? images[0] : (value.data ?? value.image_url ?? value.url ?? imageIn(value)));
}

export function toImageBlock(value: unknown): ImageBlock {
  const source = sourceOf(value);
  if (typeof source !== "string") throw new TypeError(USAGE);
  if (/^(?!data:)[a-z]+:\/\//i.test(source)) throw new TypeError(`Remote images cannot be shown: ${USAGE}`);
  const image = fromBase64(source.replace(/^data:[^,]*;base64,/i, ""));
  if (!image) throw new TypeError(`The data is not a PNG, JPEG, GIF or WebP image. ${USAGE}`);
  return image;
}
