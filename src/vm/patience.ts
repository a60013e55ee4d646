// Waking a thread takes longer than a quick call does, so each side stays awake briefly for the other's next message.
// That is wasted on slow tools and on busy cores, so each wait that was in vain doubles the number that are skipped.

export const AWAKE_MS = 0.15;
const MAX_SKIPS = 256;

export class Patience {
  #skipsLeft = 0;
  #skips = 0;

  stayAwake(hasCome: () => boolean): void {
    if (--this.#skipsLeft >= 0) return;
    const until = performance.now() + AWAKE_MS;
    while (!hasCome() && performance.now() < until);
    const wasInVain = performance.now() >= until;
    this.#skips = wasInVain ? Math.min(2 * this.#skips + 1, MAX_SKIPS) : this.#skips >> 1;
    this.#skipsLeft = wasInVain ? this.#skips : 0;
  }
}
