// Which files count as text, in both hosts. Bytes that are not UTF-8 decode to U+FFFD, and would be written back so.

export class NotTextError extends Error {
  constructor(path: string, advice = "") {
    super(`${path} is not UTF-8 text: it has NUL, or bytes that decode to U+FFFD. ${advice}`.trimEnd());
  }
}

/** UTF-16 and binary files can be valid UTF-8, and show by their NULs. */
export const isText = (decoded: string): boolean => !decoded.includes("\0") && !decoded.includes("\uFFFD");

export const continuesCharacter = (byte = 0): boolean => byte >> 6 === 0b10;
