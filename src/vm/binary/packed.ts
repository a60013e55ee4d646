/** Text that is encoded only as it is sent, which spares a long string a copy. */
export interface LongString {
  text: string;
  wide: boolean;
}

export type Part = Uint8Array | LongString;

/** A value in the engine's format. It shares nothing that can change, so it can be kept and sent again. */
export interface Packed {
  parts: Part[];
  /** In bytes. */
  size: number;
}

export const sizeOf = (part: Part): number => ("text" in part ? part.text.length * (part.wide ? 2 : 1) : part.length);

export const wrapBytes = (bytes: Uint8Array): Packed => ({ parts: [bytes], size: bytes.length });

/** Copies the bytes from `start` up to `end` of a packed value to `at` in `target`. */
export function copyPacked({ parts }: Packed, start: number, end: number, target: Buffer, at: number): void {
  let partStart = 0;
  for (const part of parts) {
    const size = sizeOf(part);
    const from = Math.max(0, start - partStart);
    const to = Math.min(size, end - partStart);
    if (from < to) copyPart(part, from, to, target, at + partStart + from - start);
    partStart += size;
  }
}

function copyPart(part: Part, from: number, to: number, target: Buffer, at: number): void {
  if (!("text" in part)) target.set(to - from === part.length ? part : part.subarray(from, to), at);
  else if (!part.wide) target.write(part.text.slice(from, to), at, "latin1");
  else {
    // Either end may fall inside a character.
    const bytes = Buffer.from(part.text.slice(from >> 1, (to + 1) >> 1), "utf16le");
    bytes.copy(target, at, from & 1, (from & 1) + to - from);
  }
}

export function bytesOf(packed: Packed): Uint8Array {
  const bytes = Buffer.allocUnsafe(packed.size);
  copyPacked(packed, 0, packed.size, bytes, 0);
  return bytes;
}
