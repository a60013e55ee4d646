import { readFileSync } from "node:fs";

/** The command was given something that it cannot use. The message says what, and how to mend it. */
export class UsageError extends Error {}

const REASONS: Record<string, string> = {
  ENOENT: "does not exist",
  EISDIR: "is a folder, not a file",
  EACCES: "may not be read",
  ERR_ENCODING_INVALID_ENCODED_DATA: "is not UTF-8. Save it as UTF-8",
};

/** A file's text without its byte order mark. The path `-` is standard input. */
export function readTextFile(path: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(path === "-" ? 0 : path));
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    throw new UsageError(`${path === "-" ? "The input" : path} ${REASONS[code] ?? `cannot be read: ${message}`}.`);
  }
}
