// Waking a thread takes longer than a quick call does, so each side stays awake briefly for the other's next message.
// That is wasted on slow tools and on busy cores, so each wait that was in vain multiplies the number that are skipped.
import type { Channel } from "./channel.ts";

const AWAKE_MS = 0.6;
/** A side that leaves a frame unread for this long is busy, or waits for the very core that the other stays awake on. */
const PICK_UP_MS = 0.25;
const MAX_SKIPS = 256;

export class Patience {
  #skipsLeft = 0;
  #skips = 0;

  stayAwake(incoming: Channel, outgoing: Channel, news: number): void {
    if (--this.#skipsLeft >= 0) return;
    const since = performance.now();
    while (incoming.news === news && performance.now() - since < (outgoing.weight > 0 ? PICK_UP_MS : AWAKE_MS));
    if (incoming.news !== news) this.#skips >>= 1;
    else {
      this.#skipsLeft = this.#skips;
      this.#skips = Math.min(8 * this.#skips + 1, MAX_SKIPS);
    }
  }
}
