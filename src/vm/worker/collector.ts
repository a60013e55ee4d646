// Decides when the engine looks for cycles. It counts allocations and not their sizes, so by itself it would let a few
// large values that refer to themselves fill the heap.
import type { EngineMemory, Fields } from "./memory.ts";

export interface Allocator {
  _malloc(bytes: number): number;
  _free(pointer: number): void;
}

const NEVER = 2 ** 32 - 1;
const PIECE_BYTES = 2 ** 20;
/** The share of the room after a collection that must stay free. */
const RESERVE = 0.8;
/** Near the limit, the room is checked after at most this many steps, and sooner if those took long enough to fill it. */
const MAX_STEPS = 32;
const MAX_BYTES_PER_MS = 400 * 2 ** 20;

export class Collector {
  readonly #memory: EngineMemory;
  readonly #allocator: Allocator;
  readonly #fields: Fields;
  #words = new Uint32Array(0);
  /** Near the limit, a collection is due when this much is no longer free. */
  #reserveBytes: number | undefined;
  /** The engine sets a new threshold with each collection. */
  #threshold = 0;
  #steps = 1;
  #checkedAt = 0;
  #isPaused = false;
  #isOwed = false;

  constructor(memory: EngineMemory, allocator: Allocator, fields: Fields) {
    this.#memory = memory;
    this.#allocator = allocator;
    this.#fields = fields;
    memory.onGrow = () => {
      if (this.#isPaused && !memory.isNearLimit) this.#isOwed = true;
      else this.#collect();
    };
  }

  /** Most scripts end before they need more memory, and then looking for cycles was wasted. */
  reset(): void {
    this.#reserveBytes = undefined;
    if (this.#memory.isNearLimit) this.#set(this.#fields.stepsAt, 1);
    else this.#set(this.#fields.collectorAt, NEVER);
  }

  /** While a result is read in, which makes no garbage. A collection at each growth would add a third to its time. */
  pause(): void {
    this.#isPaused = true;
    this.#isOwed = false;
  }

  resume(): void {
    this.#isPaused = false;
    if (this.#isOwed) this.#collect();
  }

  /** Call whenever the engine interrupts the script. Once the memory cannot grow, nothing else tells that it fills. */
  check(): void {
    if (!this.#memory.isNearLimit) return;
    const now = performance.now();
    const isSlow = now - this.#checkedAt > (this.#reserveBytes || Infinity) / MAX_BYTES_PER_MS;
    this.#steps = isSlow ? 1 : Math.min(2 * this.#steps, MAX_STEPS);
    this.#checkedAt = now;
    this.#set(this.#fields.stepsAt, this.#steps);
    const threshold = this.#words[this.#fields.collectorAt >> 2] as number;
    if (threshold === 0) return;
    if (this.#reserveBytes === undefined || threshold !== this.#threshold) this.#measureRoom();
    else if (this.#reserveBytes > 0 && !this.#fits(this.#reserveBytes)) return void this.#collect();
    this.#threshold = threshold;
  }

  /** The engine collects when it next makes an object. */
  #collect(): void {
    this.#threshold = 0;
    this.#set(this.#fields.collectorAt, 0);
    this.#steps = 1;
    this.#set(this.#fields.stepsAt, 1);
  }

  #measureRoom(): void {
    // After one refusal the allocator no longer extends a free piece, so it is given all the memory first.
    if (this.#reserveBytes === undefined) this.#fits(PIECE_BYTES, Infinity);
    let bytes = RESERVE * this.#memory.heapBytes;
    while (bytes >= PIECE_BYTES && !this.#fits(bytes)) bytes *= RESERVE;
    this.#reserveBytes = bytes >= PIECE_BYTES ? RESERVE * bytes : 0;
    this.#steps = 1;
  }

  #fits(bytes: number, times = 1): boolean {
    const { failures } = this.#memory;
    const pieces: number[] = [];
    while (pieces.length < times && pieces.at(-1) !== 0) pieces.push(this.#allocator._malloc(bytes));
    for (const piece of pieces) this.#allocator._free(piece);
    this.#memory.failures = failures;
    return pieces.at(-1) !== 0;
  }

  #set(address: number, value: number): void {
    // Growing the memory empties every view of it.
    if (this.#words.length === 0) this.#words = new Uint32Array(this.#memory.buffer);
    this.#words[address >> 2] = value;
  }
}
