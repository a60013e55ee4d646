// Tells the keys that name an object's fields from those that are data themselves: ids, paths, addresses, people.
import { isObject, type JsonObject } from "../base/json.ts";

const NAME = /^[@$]?[A-Za-z_][A-Za-z_-]{0,39}\d{0,3}[A-Za-z_]{0,20}$/;
/** Digits in a field's name are part of a word such as these. In any other key they make an id. */
const NUMBERED_WORD = /(?:sha|md|utf|base|ipv|oauth|iso|line|address|(?<![a-z])[vphs])\d+|\d+[hdmy](?![a-z])/gi;
const FIELD_WORDS = new Set(
  `id ids key name title type kind status state code message error errors ok success result results data value values
  item items rows records entries list nodes edges count total size length page pages limit offset cursor next prev
  previous has is url uri href link path text content body description summary label labels tags date time at created
  updated start end from to min max mean avg sum first last login email user owner author version number index amount
  currency unit width height x y lat lon lng latitude longitude sha ref source target meta metadata info line column`.split(
    /\s+/,
  ),
);

/** Gives the keys of `objects`, which stand in the same place, that a shape may show. */
export type KeyRule = (keys: string[], objects: JsonObject[], isRecord: boolean) => string[];

/** For the session that saw the result. */
export const likelyFields: KeyRule = (keys) => keys.filter((key) => NAME.test(key));

const hasFieldWord = (key: string): boolean =>
  key.split(/[_\-@$]|(?<=[a-z])(?=[A-Z])/).some((word) => FIELD_WORDS.has(word.toLowerCase()));

const kindOf = (value: unknown): string => (Array.isArray(value) ? "array" : typeof value);

/** For what is kept on disk, where a key in doubt is data. `isRecord` is for a whole result, or an item of a list. */
export const certainFields: KeyRule = (keys, objects, isRecord) => {
  const valuesOf = (key: string) => objects.map((object) => object[key]).filter((value) => value != null);
  const isOwnId = (key: string) => valuesOf(key).some((value) => isObject(value) && Object.values(value).includes(key));
  const names = keys.filter((key) => NAME.test(key) && !/\d/.test(key.replace(NUMBERED_WORD, "")) && !isOwnId(key));
  // Values of several kinds make a record. Values of one kind may be a table by name, such as { kim: 3, bo: 1 }.
  const kinds = new Set(keys.flatMap(valuesOf).map(kindOf));
  if (kinds.size > 1) return names;
  if (names.length < keys.length) return [];
  if (2 * names.filter(hasFieldWord).length >= names.length) return names;
  const isPlural = (key: string) => /^[a-z]\w*s$/.test(key);
  if (kinds.has("array") && isRecord && names.every(isPlural)) return names;
  const isRepeated = objects.length > 2 && objects.every((object) => names.every((key) => Object.hasOwn(object, key)));
  const isWrapper = names.length === 1 && /^[a-z]/.test(names[0] ?? "") && !kinds.has("number");
  return isRecord && (isRepeated || isWrapper) ? names : [];
};
