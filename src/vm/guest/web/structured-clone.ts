import { defineProperty, install } from "../intrinsics.ts";

/** A copy of the value's own kind, without the members that `clone` fills in. */
function shellOf(value: object): object {
  if (Array.isArray(value)) return new Array(value.length);
  if (value instanceof Map) return new Map();
  if (value instanceof Set) return new Set();
  if (value instanceof Date) return new Date(value);
  if (value instanceof RegExp) return new RegExp(value);
  if (value instanceof Error) return Object.assign(new Error(value.message), { name: value.name });
  if (value instanceof ArrayBuffer) return value.slice(0);
  return {};
}

function clone(value: unknown, copies: Map<unknown, unknown>): unknown {
  if (typeof value === "function" || typeof value === "symbol" || value instanceof Promise) {
    throw Object.assign(new Error(`A ${typeof value} cannot be cloned`), { name: "DataCloneError" });
  }
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  if (ArrayBuffer.isView(value)) {
    const { constructor: View, buffer, byteOffset, length, byteLength } = value as Uint8Array;
    return new (View as Uint8ArrayConstructor)(clone(buffer, copies) as ArrayBuffer, byteOffset, length ?? byteLength);
  }
  const copy = shellOf(value);
  copies.set(value, copy);
  if (value instanceof Map) {
    for (const [key, item] of value) (copy as typeof value).set(clone(key, copies), clone(item, copies));
  } else if (value instanceof Set) {
    for (const item of value) (copy as typeof value).add(clone(item, copies));
  } else {
    for (const [key, item] of Object.entries(value)) {
      defineProperty(copy, key, { value: clone(item, copies), writable: true, enumerable: true, configurable: true });
    }
  }
  return copy;
}

install(globalThis, { structuredClone: (value: unknown) => clone(value, new Map()) });
