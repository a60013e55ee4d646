// The engine's WebAssembly memory: its limit, and the snapshot that makes a used VM new again.

const PAGE_BYTES = 65_536;
/** The engine is built for this much memory at the start, and this much stack just below its heap. */
const INITIAL_BYTES = 16 * 2 ** 20;
const STACK_BYTES = 5 * 2 ** 20;

const NEAR_LIMIT = 0.6;

/** The allocator asks for less each time before it gives up. */
const GROW_ATTEMPTS = 3;

/** The engine looks for cycles when its count of allocations passes a threshold, which starts at this value. */
const FIRST_THRESHOLD = 256 * 1024;
const SEED_BYTES = 8;

/** The addresses of fields that the engine's interface cannot set. They are found by the values that they start with. */
export interface Fields {
  collectorAt: number;
  seedAt: number;
  /** The steps until the next interruption. */
  stepsAt: number;
}

export interface Snapshot extends Fields {
  ranges: { at: number; bytes: ArrayBuffer }[];
}

function addressOf(fields: Uint32Array | BigUint64Array, fits: (value: number) => boolean): number {
  const [index, another] = fields.keys().filter((each) => fits(Number(fields[each])));
  if (index === undefined || another !== undefined) throw new Error("The engine's layout has changed");
  return fields.byteOffset + index * fields.BYTES_PER_ELEMENT;
}

export const findCollectorThreshold = ({ buffer }: EngineMemory, runtime: number): number =>
  addressOf(new Uint32Array(buffer, runtime, 64), (value) => value === FIRST_THRESHOLD);

/** The seed of a new context is the time, in microseconds. The count of steps follows it. */
export function findContextFields({ buffer }: EngineMemory, context: number): Omit<Fields, "collectorAt"> {
  const isNow = (value: number) => Math.abs(value / 1000 - Date.now()) < 3_600_000;
  const seedAt = addressOf(new BigUint64Array(buffer, context, 64), isNow);
  return { seedAt, stepsAt: seedAt + SEED_BYTES };
}

/** QuickJS's own memory limit does not count buffers in this build. A memory with a maximum does. */
export class EngineMemory extends WebAssembly.Memory {
  /** Allocations that have failed since the last restore. The engine then throws `null` as often as an error. */
  failures = 0;
  #refusalsInARow = 0;
  onGrow = (): void => {};
  isNearLimit: boolean;
  readonly heapBytes: number;

  constructor(heapBytes: number) {
    const maximum = Math.ceil((heapBytes + STACK_BYTES) / PAGE_BYTES);
    super({ initial: INITIAL_BYTES / PAGE_BYTES, maximum });
    this.heapBytes = heapBytes;
    this.isNearLimit = INITIAL_BYTES > NEAR_LIMIT * heapBytes;
  }

  get grownBytes(): number {
    return this.buffer.byteLength - INITIAL_BYTES;
  }

  override grow(pages: number): number {
    try {
      const before = super.grow(pages);
      this.#refusalsInARow = 0;
      this.isNearLimit = this.buffer.byteLength > NEAR_LIMIT * this.heapBytes;
      this.onGrow();
      return before;
    } catch (error) {
      if (++this.#refusalsInARow % GROW_ATTEMPTS === 0) this.failures++;
      throw error;
    }
  }

  /** The static data and the heap. The stack between them holds nothing while the engine is at rest. */
  snapshot(heapStart: number, heapEnd: number, fields: Fields): Snapshot {
    const ranges = [
      [0, heapStart - STACK_BYTES + PAGE_BYTES],
      [heapStart - PAGE_BYTES, heapEnd + PAGE_BYTES],
    ] as const;
    return { ranges: ranges.map(([at, end]) => ({ at, bytes: this.buffer.slice(at, end) })), ...fields };
  }

  restore({ ranges, seedAt }: Snapshot): void {
    const memory = new Uint8Array(this.buffer);
    for (const { at, bytes } of ranges) memory.set(new Uint8Array(bytes), at);
    // Every script would otherwise get the same numbers from `Math.random`.
    for (let byte = 0; byte < SEED_BYTES; byte++) memory[seedAt + byte] = Math.random() * 256;
    this.failures = 0;
  }
}
