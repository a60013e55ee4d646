import type { ImageBlock } from "../base/content.ts";
import { type Limits, theLimit } from "../base/limits.ts";

export type OutputItem = { type: "text"; text: string; console?: true; stderr?: true } | ImageBlock;

/** What a script has printed, within the limits on what it may produce. */
export class Output {
  readonly items: OutputItem[] = [];
  readonly #limits: Limits;
  #chars = 0;

  constructor(limits: Limits) {
    this.#limits = limits;
  }

  /** Adds the item, or else says which limit it would pass. */
  add(item: OutputItem): string | undefined {
    const limits = this.#limits;
    this.#chars += item.type === "text" ? item.text.length : item.data.length;
    if (this.#chars > limits.outputChars) return theLimit(limits, "outputChars", "characters");
    if (this.items.length >= limits.outputItems) return theLimit(limits, "outputItems", "items");
    this.items.push(item);
    return undefined;
  }
}
