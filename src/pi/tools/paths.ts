// Paths as Pi's tools take them.
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";

const isWindows = process.platform === "win32";
const HOME = isWindows ? /^~($|[\\/])/ : /^~($|\/)/;
/** A drive as Git Bash, WSL and Cygwin write it. */
const SHELL_DRIVE = /^\/(?:mnt\/|cygdrive\/)?([a-z])(?:\/([^\\]*))?$/i;

/** The absolute path that Pi's tools take `path` for. A leading `@` is part of the name. */
export function resolvePath(path: string, cwd: string): string {
  if (HOME.test(path)) return resolve(join(homedir(), path.slice(2)));
  if (path.startsWith("file://")) return resolve(fileURLToPath(path));
  const [, drive, rest = ""] = (isWindows && SHELL_DRIVE.exec(path)) || [];
  return drive ? resolve(`${drive.toUpperCase()}:/${rest}`) : resolve(cwd, path);
}

/** How macOS spells what a model types: a narrow space before AM or PM, accents apart, a curly apostrophe. */
function spellingsOf(path: string): string[] {
  const curly = (text: string) => text.replaceAll("'", "\u2019");
  const apart = path.normalize("NFD");
  return [path, path.replace(/ (?=[AP]M\.)/gi, "\u202F"), apart, curly(path), curly(apart)];
}

/** For the tools that need something to be there: all but `write`. They take the first spelling that exists. */
export function findPath(path: string, cwd: string): string {
  const written = path.startsWith("file://") ? fileURLToPath(path) : path;
  const plainSpaces = written.replace(/[\u00A0\u2000-\u200A\u202F\u205F\u3000]/g, " ");
  const spellings = new Set([written, plainSpaces].flatMap(spellingsOf));
  const places = [...spellings].map((spelling) => resolvePath(spelling, cwd));
  return (places.length > 1 && places.find(existsSync)) || resolvePath(written, cwd);
}
