const INTERVAL_MS = 100;

/** Tells a view of changes. The first shows at once, and later ones are gathered. */
export class Progress {
  readonly #publish: (() => void) | undefined;
  #timer: NodeJS.Timeout | undefined;
  #hasPublished = false;

  constructor(publish: (() => void) | undefined) {
    this.#publish = publish;
  }

  readonly changed = (): void => {
    if (!this.#publish || this.#timer) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      this.#publish?.();
    }, INTERVAL_MS);
    if (!this.#hasPublished) this.#publish();
    this.#hasPublished = true;
  };

  close(): void {
    this.#timer ??= setTimeout(() => {});
    clearTimeout(this.#timer);
  }
}
