// Tells a view how a script is going. Its first call shows at once, later changes are gathered, and the time ticks.
import { tail } from "../../../base/text.ts";
import type { OutputItem } from "../../../sandbox/output.ts";
import type { CodemodeDetails } from "../details.ts";

const GATHER_MS = 100;
const TICK_MS = 1000;
const OUTPUT_CHARS = 2000;

type Publish = (progress: NonNullable<CodemodeDetails["progress"]>) => void;

export class Progress {
  readonly #startedAt = Date.now();
  #publish: Publish | undefined;
  #output = "";
  #timer: NodeJS.Timeout | undefined;
  #isGathering = false;
  #hasShownCall = false;

  constructor(publish: Publish | undefined) {
    this.#publish = publish;
    this.#showAfter(TICK_MS);
  }

  readonly noteCalls = (): void => {
    if (!this.#hasShownCall) this.#show();
    this.#hasShownCall = true;
    this.#gather();
  };

  noteOutput(item: OutputItem): void {
    if (item.type !== "text" || !this.#publish) return;
    this.#output = tail(`${this.#output}${tail(item.text, OUTPUT_CHARS)}\n`, OUTPUT_CHARS);
    this.#gather();
  }

  close(): void {
    this.#publish = undefined;
    clearTimeout(this.#timer);
  }

  #gather(): void {
    if (!this.#isGathering) this.#showAfter(GATHER_MS);
    this.#isGathering = true;
  }

  #show(): void {
    this.#publish?.({ startedAt: this.#startedAt, output: this.#output });
  }

  #showAfter(ms: number): void {
    clearTimeout(this.#timer);
    if (!this.#publish) return;
    this.#timer = setTimeout(() => {
      this.#isGathering = false;
      this.#show();
      this.#showAfter(TICK_MS);
    }, ms);
  }
}
