// Tells the keys that name an object's fields from those that are data themselves: ids, paths, addresses, people.
import { isObject, type JsonObject } from "../base/json.ts";

const NAME = /^[@$]?[A-Za-z_][A-Za-z_-]{0,39}\d{0,3}[A-Za-z_]{0,20}$/;
/** Digits in a field's name are part of a word such as these. In any other key they make an id. */
const NUMBERED_WORD = /(?:sha|md|utf|base|ipv|oauth|iso|line|address|(?<![a-z])[vphs])\d+|\d+[hdmy](?![a-z])/gi;
const FIELD_WORDS = `id key name title type kind status state code message error ok success result data value item row
  record entries list node edge count total size length page limit offset cursor next prev previous url uri href link
  path text content body description summary label tag date time created updated start end from to min max mean avg sum
  first last login email user owner author version number index amount currency unit width height x y lat lon lng
  latitude longitude sha ref source target meta metadata info line column`;

/** Where objects stand: as a whole result, as the items of a list, or as the value of a key. */
export type Position = "whole" | "item" | "value";

/** Gives the keys of `objects`, which stand in the same place, that a shape may show. */
export type KeyRule = (keys: string[], objects: JsonObject[], position: Position) => string[];

/** For the session that saw the result. */
export const likelyFields: KeyRule = (keys) => keys.filter((key) => NAME.test(key));

const singularWords = (text: string): string[] =>
  text.split(/[^A-Za-z]+|(?<=[a-z])(?=[A-Z])/).map((word) => word.toLowerCase().replace(/s$/, ""));

const kindOf = (value: unknown): string => (Array.isArray(value) ? "array" : typeof value);

/** For what is kept on disk, where a key in doubt is data. The words that the tool declares itself in are not. */
export function certainFields(declared: string): KeyRule {
  const known = new Set(singularWords(`${FIELD_WORDS} ${declared}`).filter(Boolean));
  return (keys, objects, position) => {
    const valuesOf = (key: string) => objects.map((object) => object[key]).filter((value) => value != null);
    const isOwnId = (key: string) =>
      valuesOf(key).some((value) => isObject(value) && Object.values(value).includes(key));
    const names = keys.filter((key) => NAME.test(key) && !/\d/.test(key.replace(NUMBERED_WORD, "")) && !isOwnId(key));
    // Values of several kinds make a record. Values of one kind may be a table by name, such as { kim: 3, bo: 1 }.
    const kinds = new Set(keys.flatMap(valuesOf).map(kindOf));
    if (kinds.size > 1) return names;
    const plain = names.filter((key) => singularWords(key).some((word) => known.has(word)));
    const isRow = position === "item" && names.length === keys.length && !kinds.has("object");
    const isWrapper = position === "whole" && kinds.has("array") && keys.every((key) => /^[a-z]\w*s$/.test(key));
    return isRow || isWrapper || 2 * plain.length > keys.length ? names : plain;
  };
}
