// Which files count as text, in both hosts. Bytes that are not UTF-8 decode to U+FFFD, and would be written back so.
import { isUtf8 } from "node:buffer";

export class NotTextError extends Error {
  constructor(path: string, advice = "") {
    super(`${path} is not UTF-8 text: it has NUL, or bytes of another encoding. ${advice}`.trimEnd());
  }
}

/** UTF-16 and binary files can be valid UTF-8, and show by their NULs. */
export const isText = (bytes: Buffer): boolean => isUtf8(bytes) && !bytes.includes(0);

export const continuesCharacter = (byte = 0): boolean => byte >> 6 === 0b10;
