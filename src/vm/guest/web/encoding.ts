// Text and bytes, through the worker's own codecs.
import type { ByteEncoding } from "../../lent.ts";
import { lent } from "../host.ts";
import { install } from "../intrinsics.ts";

type Bytes = ArrayBuffer | ArrayBufferView;

function bufferOf(bytes: Bytes): ArrayBuffer {
  if (bytes instanceof ArrayBuffer) return bytes;
  if (!ArrayBuffer.isView(bytes)) throw new TypeError("Expected an ArrayBuffer or a typed array");
  return bytes.buffer.slice(bytes.byteOffset, bytes.byteOffset + bytes.byteLength) as ArrayBuffer;
}

const toBytes = (text: string, encoding: ByteEncoding) => new Uint8Array(lent.toBytes(text, encoding));

class TextEncoder {
  readonly encoding = "utf-8";

  encode(text: unknown = ""): Uint8Array {
    return toBytes(String(text), "utf8");
  }
}

let decoders = 0;

class TextDecoder {
  readonly #id = ++decoders;
  readonly encoding: string;
  readonly fatal: boolean;
  readonly ignoreBOM: boolean;

  constructor(label = "utf-8", options: { fatal?: boolean; ignoreBOM?: boolean } = {}) {
    this.encoding = lent.encodingOf(String(label));
    this.fatal = !!options.fatal;
    this.ignoreBOM = !!options.ignoreBOM;
  }

  decode(bytes: Bytes = new ArrayBuffer(0), options: { stream?: boolean } = {}): string {
    const { encoding, fatal, ignoreBOM } = this;
    return lent.decode(this.#id, encoding, { fatal, ignoreBOM }, bufferOf(bytes), !!options.stream);
  }
}

const atob = (text: unknown): string => lent.atob(String(text));

install(globalThis, { TextEncoder, TextDecoder, atob, btoa: (text: unknown) => lent.btoa(String(text)) });

interface Base64Options {
  alphabet?: "base64" | "base64url";
  omitPadding?: boolean;
}

install(Uint8Array, {
  // Through `atob`, which refuses what is not base64.
  fromBase64: (text: string, { alphabet }: Base64Options = {}) =>
    toBytes(atob(alphabet === "base64url" ? text.replaceAll("-", "+").replaceAll("_", "/") : text), "latin1"),
  fromHex(text: string) {
    const bytes = toBytes(String(text), "hex");
    if (2 * bytes.length !== text.length) throw new SyntaxError("The text is not hexadecimal");
    return bytes;
  },
});

install(Uint8Array.prototype, {
  toBase64(this: Uint8Array, { alphabet, omitPadding }: Base64Options = {}) {
    const base64 = lent.fromBytes(bufferOf(this), "base64");
    const text = alphabet === "base64url" ? base64.replaceAll("+", "-").replaceAll("/", "_") : base64;
    return omitPadding ? text.replaceAll("=", "") : text;
  },
  toHex(this: Uint8Array) {
    return lent.fromBytes(bufferOf(this), "hex");
  },
});
