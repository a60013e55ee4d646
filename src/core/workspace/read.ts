import { stat } from "node:fs/promises";
import type { ImageBlock } from "../../base/content.ts";
import { imageTypeOf } from "../../base/images.ts";
import { type Limits, theLimit } from "../../base/limits.ts";
import { isText, NotTextError } from "../../base/utf8.ts";
import { confine } from "./confinement.ts";
import { readSteadily } from "./steady-read.ts";

export interface ReadArgs {
  path: string;
  offset?: number;
  limit?: number;
}

/** Where the line starts that is `lines` after the one at `from`, or -1 past the last. */
function skipLines(bytes: Buffer, from: number, lines: number): number {
  let at = from;
  for (let left = lines; left > 0 && at >= 0; left--) at = bytes.indexOf(0x0a, at) + 1 || -1;
  return at;
}

export async function read(
  { path, offset = 1, limit }: ReadArgs,
  cwd: string,
  limits: Limits,
): Promise<string | ImageBlock> {
  const real = confine(cwd, path);
  const tooLarge = new Error(
    `${path} is over ${theLimit(limits, "dataBytes", "bytes")}. Read it in parts with offset and limit.`,
  );
  const about = await stat(real);
  if (!about.isFile()) throw new Error(`${path} is not a file${about.isDirectory() ? ". List it with tools.ls" : ""}`);
  if (about.size > limits.dataBytes && offset <= 1 && limit === undefined) throw tooLarge;
  const bytes = await readSteadily(real, path);
  const mimeType = imageTypeOf(bytes);
  if (mimeType && bytes.includes(0)) return { type: "image", data: bytes.toString("base64"), mimeType };

  const start = skipLines(bytes, 0, offset - 1);
  if (start < 0) throw new Error(`Offset ${offset} is beyond the end of ${path}`);
  const next = limit === undefined ? -1 : skipLines(bytes, start, limit);
  const part = bytes.subarray(start, next < 0 ? undefined : next - 1);
  if (part.length > limits.dataBytes) throw tooLarge;
  if (!isText(part)) throw new NotTextError(path);
  return part.toString();
}
