import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Packer, pack } from "../../src/vm/binary/pack.ts";
import { bytesOf } from "../../src/vm/binary/packed.ts";
import { unpack } from "../../src/vm/binary/unpack.ts";

function inParts(value, members, between = () => {}) {
  const packer = new Packer(value);
  for (; ; between()) {
    const packed = packer.writeSome(members);
    if (packed) return bytesOf(packed);
  }
}

test("a value that is packed in parts has the same bytes as one packed at once", () => {
  fc.assert(
    fc.property(fc.jsonValue({ maxDepth: 6 }), fc.integer({ min: 1, max: 9 }), (value, members) => {
      const given = { value, left: undefined, again: [value, undefined] };
      expect(inParts(given, members)).toEqual(bytesOf(pack(given)));
    }),
  );
});

test("a list that its owner empties between two parts arrives whole", () => {
  const rows = [1, 2, 3, 4, 5, 6, 7];
  expect(unpack(inParts({ rows }, 4, () => rows.splice(0)))).toEqual({ rows: [1, 2, 3, 4, 5, 6, 7] });
});
