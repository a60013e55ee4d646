// Waking a thread takes longer than a quick call does, so each side stays awake briefly for the other's next message.
// It does not after a message that was slow to come, and does so less and less while the other side gets no core.
import type { Channel } from "./channel.ts";

const AWAKE_MS = 0.6;
/** A side that leaves a frame unread for this long may be waiting for the very core that the other stays awake on. */
const PICK_UP_MS = 0.25;
/** So may one that takes this long to come back from waking the other. */
const WAKING_MS = 0.03;
const MAX_SKIPS = 32;

export class Patience {
  #waitingSince = 0;
  #wasSlow = false;
  #skipsLeft = 0;
  #skips = 0;

  stayAwake(incoming: Channel, outgoing: Channel, news: number): void {
    const since = performance.now();
    this.#waitingSince = since;
    if (this.#wasSlow || --this.#skipsLeft >= 0) return;
    const mostMs = () => (incoming.isWaking ? WAKING_MS : outgoing.weight > 0 ? PICK_UP_MS : AWAKE_MS);
    while (incoming.news === news && performance.now() - since < mostMs());
    if (incoming.news !== news) this.#skips >>= 1;
    else if (outgoing.weight > 0) {
      this.#skipsLeft = this.#skips;
      this.#skips = Math.min(2 * this.#skips + 1, MAX_SKIPS);
    }
  }

  /** Call when the message has come. */
  heard(): void {
    this.#wasSlow = performance.now() - this.#waitingSince > 2 * AWAKE_MS;
  }
}
