// What the worker lends to the guest: the pure parts of the web platform.

/** The worker's functions that the guest may call. Arguments must be trees of plain data. */
export interface Lent {
  now(): number;
  uuid(): string;
  /** These two give 0 for a text with no such integer. Numbers cross faster than other values do. */
  quoteLargeIntegers(json: string): string | 0;
  firstRoundedInteger(json: string): string | 0;
  atob(text: string): string;
  btoa(text: string): string;
  parseUrl(input: string, base: string | undefined): Record<string, string>;
  changeUrl(href: string, part: string, value: string): Record<string, string>;
  useQuery(query: string, method: string, args: string[]): { result: unknown; changed?: string };
  formatQuery(pairs: string[][]): string;
  toBytes(text: string, encoding: ByteEncoding): ArrayBuffer;
  fromBytes(bytes: ArrayBuffer, encoding: ByteEncoding): string;
  encodingOf(label: string): string;
  decode(id: number, label: string, options: object, bytes: ArrayBuffer, stream: boolean): string;
  /** A function of `Intl`, or of its class `owner`. */
  intlFunction(owner: string | undefined, name: string, argument: unknown): unknown;
  /** `recipe` is the JSON of a class's name and its constructor's arguments. A locale comes back as its tag. */
  intlMethod(recipe: string, method: string, first?: unknown, second?: unknown): unknown;
  /** Without `input`, which would be a copy of the whole text in each. */
  segments(recipe: string, text: string): { segment: string; index: number }[];
  /** A collator's `compare`, which sorts call too often for the general way. */
  compare(first: string, second: string, recipe?: string): number;
  /** The 32-bit indexes of the texts, in stable order. */
  orderOf(texts: string[], direction: 1 | -1, recipe: string | undefined): ArrayBuffer;
  changeCase(text: string, toUpper: boolean, locales: unknown): string;
}

export type ByteEncoding = "utf8" | "latin1" | "base64" | "hex";
