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

export const NOTHING: Packed = { parts: [], size: 0 };

export const sizeOf = (part: Part): number => ("text" in part ? part.text.length * (part.wide ? 2 : 1) : part.length);

export const wrapBytes = (bytes: Uint8Array): Packed => ({ parts: [bytes], size: bytes.length });

/** Returns where the copy ends. */
export function copyPacked({ parts }: Packed, target: Buffer, start: number): number {
  let at = start;
  for (const part of parts) {
    if ("text" in part) target.write(part.text, at, part.wide ? "utf16le" : "latin1");
    else target.set(part, at);
    at += sizeOf(part);
  }
  return at;
}

/** The same bytes, in pieces that each take a moment to copy. */
export function* piecesOf({ parts }: Packed, mostBytes: number): Generator<Packed> {
  for (const part of parts) {
    const [length, step] = "text" in part ? [part.text.length, mostBytes / 2] : [part.length, mostBytes];
    for (let at = 0; at < length; at += step) {
      const piece = "text" in part ? { ...part, text: part.text.slice(at, at + step) } : part.subarray(at, at + step);
      yield { parts: [piece], size: sizeOf(piece) };
    }
  }
}

export function bytesOf(packed: Packed): Uint8Array {
  const bytes = Buffer.allocUnsafe(packed.size);
  copyPacked(packed, bytes, 0);
  return bytes;
}
