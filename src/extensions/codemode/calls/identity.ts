// The two texts that stand for a call's arguments: a preview for people, and a key that finds the call again.
import { hash } from "node:crypto";
import { isObject, type JsonObject } from "../../../base/json.ts";
import { clip } from "../../../base/text.ts";

const PREVIEW_CHARS = 200;
const HASHED_FROM_CHARS = 256;

/** A copy that does not keep a long string alive, as a slice of it would. */
export const detached = (text: string): string => Buffer.from(text).toString();

/** As many values as a preview could show. Each pass over a very large object takes tens of milliseconds. */
function startOf(args: unknown): unknown {
  let left = PREVIEW_CHARS;
  function copy(value: unknown): unknown {
    const most = Math.max(0, left--);
    if (typeof value === "bigint") return String(value);
    if (typeof value === "string") return clip(value, PREVIEW_CHARS);
    if (Array.isArray(value)) return value.slice(0, most).map(copy);
    if (!isObject(value)) return value;
    // An exact integer, which only JSON.stringify can write.
    if (Object.isFrozen(value) && "rawJSON" in value) return value;
    const keys = Object.keys(value).slice(0, most);
    return Object.fromEntries(keys.map((key) => [key, copy(value[key])]));
  }
  return copy(args);
}

/** Long strings are cut first, so that the short arguments after them still show. */
function shortened(start: unknown): string {
  let text = "";
  for (const chars of [160, 100, 60, 40]) {
    text = JSON.stringify(start, (_key, value) => (typeof value === "string" ? clip(value, chars) : value));
    if (text.length <= PREVIEW_CHARS) break;
  }
  return detached(clip(text, PREVIEW_CHARS));
}

function fitted(start: unknown): string {
  const text = JSON.stringify(start) ?? "";
  return text.length <= PREVIEW_CHARS ? text : shortened(start);
}

export const previewOf = (args: unknown): string => fitted(startOf(args));

const isShort = (value: unknown): boolean =>
  typeof value === "string" ? value.length <= PREVIEW_CHARS : typeof value === "number" || typeof value === "boolean";

const PATH_KEY = /^(file_?)?path$/i;
const CONTENT_KEY = /^(contents?|text|data|edits|patch|diff|(old|new)_?(text|str|string))$/i;

/** The subject leaves out what the arguments put in a file, which the script has and which tells nothing of what was done. */
export function describeArguments(args: JsonObject): { preview: string; subject: string } {
  const keys = Object.keys(args);
  const isSmall = keys.length <= PREVIEW_CHARS && keys.every((key) => isShort(args[key]));
  const preview = isSmall ? fitted(args) : previewOf(args);
  if (!keys.some((key) => CONTENT_KEY.test(key)) || !keys.some((key) => PATH_KEY.test(key)))
    return { preview, subject: preview };
  return {
    preview,
    subject: previewOf(Object.fromEntries(Object.entries(args).filter(([key]) => !CONTENT_KEY.test(key)))),
  };
}

function canonical(value: unknown, hashedFrom = HASHED_FROM_CHARS): string {
  if (typeof value === "string" && value.length >= hashedFrom)
    return `#${hash("sha256", Buffer.from(value, "utf16le"))}`;
  if (Array.isArray(value)) return `[${value.map((item) => canonical(item, hashedFrom)).join()}]`;
  if (!isObject(value)) return JSON.stringify(value);
  const keys = Object.keys(value).sort();
  let text = JSON.stringify(keys);
  for (let at = 0; at < keys.length; at++)
    text += (at > 0 ? "," : "") + canonical(value[keys[at] as string], hashedFrom);
  return `{${text}}`;
}

/** The same for the same name and arguments, whatever the order of their keys. */
export function keyOf(name: string, args: JsonObject): string {
  const text = canonical(args);
  return `${name} ${text.length >= HASHED_FROM_CHARS ? hash("sha256", text) : text}`;
}

/** Each form starts with a digit that the present has, which spares a try at every other. */
const TIME = /2\d{3}-\d\d-\d\dT[\d:.]+Z|[12](?<![\d.].)\d{9}(\d{3})?(\.\d+)?(?!\d)/g;

/** The arguments with a blank for each timestamp that was taken between `startMs` and now. */
export function withoutTimeSince(startMs: number, args: JsonObject): JsonObject {
  const blank = (time: string, milliseconds?: string) => {
    const ms = time.includes("T") ? Date.parse(time) : Number(time) * (milliseconds ? 1 : 1000);
    return ms > startMs - 1000 && ms < Date.now() + 1000 ? "" : time;
  };
  return { json: canonical(args, Infinity).replace(TIME, blank) };
}
