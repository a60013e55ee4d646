// The contract between a compiled program and the guest that runs it. Both the compiler and the guest use this file.

/** The program is a function with this one parameter. */
export const HOOKS = "__codemode";

/** One run of a `for await` loop, whose iterator the program closes in place of the engine. */
export interface Loop {
  over(iterable: unknown): unknown;
  isOpen(): boolean;
  close(): unknown;
}

export interface Hooks {
  /** This value has just been made, and may be a promise. */
  noted<Value>(value: Value): Value;
  loop(): Loop;
  /** This value, named `tools`, is about to be called through, at this offset in the script. */
  calling(value: unknown, offset: number): unknown;
  /** The `stack` of this value is about to be read. */
  traced<Value>(value: Value): Value;
  /** This timer only settles a promise, as a deadline. The script may end before it does. */
  watchdog<Id>(id: Id): Id;
  /** The result of the call that does the script's work. If it rejects, the script fails whatever handles it. */
  entry<Result>(result: Result): Result;
  /** The value of the final expression, which is the result if nothing was printed. */
  last(value: unknown): Promise<unknown>;
}

export const hook = (name: keyof Hooks): string => `${HOOKS}.${name}`;

const [OPEN, CLOSE] = ["/*\x01*/", "/*\x02*/"];
/** Stands where `async` stood before a function that now passes on the promise of an inner one. It is as long. */
export const WAS_ASYNC = "/*\x03*/";

/** Brackets the text that compiling adds, so that a function's own source can still be had. */
export const asInsertion = (text: string): string => OPEN + text + CLOSE;

/** A function as the script wrote it. The text of an arrow may start or end inside an insertion. */
export function originalOf(source: string): { text: string; wasAsync: boolean } {
  const [head = "", ...parts] = source.split(OPEN);
  const rest = (part: string) => part.split(CLOSE)[1] ?? "";
  const isAsyncArrow = head.includes(CLOSE);
  const isAsyncFunction = !isAsyncArrow && !head.includes(WAS_ASYNC) && /^\([^)]*\)\{/.test(parts[0] ?? "");
  const start = isAsyncArrow ? rest(head) : isAsyncFunction ? `async ${head}` : head;
  const text = (start + parts.map(rest).join("")).replaceAll(WAS_ASYNC, "async");
  return { text, wasAsync: isAsyncArrow || isAsyncFunction };
}
