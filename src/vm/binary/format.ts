// QuickJS's binary object format, which the engine reads and writes natively: no escaping and no parsing.
// A message is a version byte, a table of property names, and one tagged value. Lengths are LEB128.
// The format belongs to the engine's version, so package.json pins that, and the tests hold both sides to it.

export const FORMAT_VERSION = 5;

export const Tag = {
  null: 1,
  undefined: 2,
  false: 3,
  true: 4,
  int32: 5,
  float64: 6,
  string: 7,
  object: 8,
  array: 9,
  bigInt: 10,
  arrayBuffer: 15,
} as const;

/** The maximum length of an ArrayBuffer that cannot be resized. */
export const FIXED_LENGTH = 0xffff_ffff;
