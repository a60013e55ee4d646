// The two texts that stand for a call's arguments: a preview for people, and a key that finds the call again.
import { hash } from "node:crypto";
import { isObject, type JsonObject } from "../../../base/json.ts";
import { clip } from "../../../base/text.ts";

const PREVIEW_CHARS = 200;
const HASHED_FROM_CHARS = 256;

/** A copy that does not keep a long string alive, as a slice of it would. */
export const detached = (text: string): string => Buffer.from(text).toString();

/** Most arguments are a few short values, for which JSON needs no help. */
const isSmall = (args: unknown): args is JsonObject =>
  isObject(args) &&
  Object.values(args).every((value) =>
    typeof value === "string" ? value.length < PREVIEW_CHARS : typeof value !== "object" && typeof value !== "bigint",
  );

/** Long strings are cut first, so that the short arguments after them still show. */
export function previewOf(args: unknown): string {
  const within = (chars: number) =>
    JSON.stringify(args, (_key, value) => {
      if (typeof value === "bigint") return String(value);
      if (typeof value === "string") return clip(value, chars);
      return Array.isArray(value) && value.length > chars ? value.slice(0, chars) : value;
    }) ?? "";
  const whole = isSmall(args) ? JSON.stringify(args) : within(PREVIEW_CHARS);
  if (whole.length <= PREVIEW_CHARS) return whole;
  const fitting = [160, 100, 60]
    .values()
    .map(within)
    .find(({ length }) => length <= PREVIEW_CHARS);
  return fitting ?? detached(clip(within(40), PREVIEW_CHARS));
}

const PATH_KEY = /^(file_?)?path$/i;
const CONTENT_KEY = /^(contents?|text|data|edits|patch|diff|(old|new)_?(text|str|string))$/i;

/** The arguments without what they put in a file, which the script has and which tells nothing of what was done. */
export function subjectOf(args: JsonObject, preview: string): string {
  const keys = Object.keys(args);
  if (!keys.some((key) => PATH_KEY.test(key))) return preview;
  return previewOf(Object.fromEntries(keys.filter((key) => !CONTENT_KEY.test(key)).map((key) => [key, args[key]])));
}

function withSortedKeys(object: JsonObject): JsonObject {
  const isSorted = Object.keys(object).every((key, index, keys) => index === 0 || (keys[index - 1] as string) < key);
  return isSorted ? object : Object.fromEntries(Object.entries(object).sort(([a], [b]) => (a < b ? -1 : 1)));
}

function canonical(_key: string, value: unknown): unknown {
  if (typeof value === "string" && value.length >= HASHED_FROM_CHARS)
    return [0, hash("sha256", Buffer.from(value, "utf16le"))];
  return isObject(value) ? withSortedKeys(value) : value;
}

/** The same for the same name and arguments, whatever the order of their keys. */
export function keyOf(name: string, args: JsonObject): string {
  const json = isSmall(args) ? JSON.stringify(withSortedKeys(args)) : JSON.stringify(args, canonical);
  return `${name} ${json.length >= HASHED_FROM_CHARS ? hash("sha256", json) : json}`;
}

const TIME = /\d{4}-\d\d-\d\dT[\d:.]+Z|(?<![\d.])\d{10}(\d{3})?(\.\d+)?(?!\d)/g;

/** The arguments with a blank for each timestamp that was taken between `startMs` and now. */
export function withoutTimeSince(startMs: number, args: JsonObject): JsonObject {
  const blank = (time: string, milliseconds?: string) => {
    const ms = time.includes("T") ? Date.parse(time) : Number(time) * (milliseconds ? 1 : 1000);
    return ms > startMs - 1000 && ms < Date.now() + 1000 ? "" : time;
  };
  return { json: JSON.stringify(withSortedKeys(args)).replace(TIME, blank) };
}
