// Tells a view how a script is going. Changes are gathered, and the time ticks.
import { tail } from "../../../base/text.ts";
import type { OutputItem } from "../../../sandbox/output.ts";
import type { CodemodeDetails } from "../details.ts";

/** A script that ends within one frame of a screen has nothing to show on its way. */
const FIRST_MS = 16;
const GATHER_MS = 100;
const TICK_MS = 1000;
const OUTPUT_CHARS = 2000;

type Publish = (progress: NonNullable<CodemodeDetails["progress"]>) => void;

export class Progress {
  readonly #startedAt = Date.now();
  #publish: Publish | undefined;
  #output = "";
  #timer: NodeJS.Timeout | undefined;
  #isGathering = true;

  constructor(publish: Publish | undefined) {
    this.#publish = publish;
    this.#showAfter(FIRST_MS);
  }

  readonly noteChange = (): void => {
    if (!this.#isGathering) this.#showAfter(GATHER_MS);
    this.#isGathering = true;
  };

  noteOutput(item: OutputItem): void {
    if (item.type !== "text" || !this.#publish) return;
    this.#output = tail(`${this.#output}${tail(item.text, OUTPUT_CHARS)}\n`, OUTPUT_CHARS);
    this.noteChange();
  }

  close(): void {
    this.#publish = undefined;
    clearTimeout(this.#timer);
  }

  #showAfter(ms: number): void {
    clearTimeout(this.#timer);
    if (!this.#publish) return;
    this.#timer = setTimeout(() => {
      this.#isGathering = false;
      this.#publish?.({ startedAt: this.#startedAt, output: this.#output });
      this.#showAfter(TICK_MS);
    }, ms);
  }
}
