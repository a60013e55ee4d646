// What the host's thread and one worker share. Messages go through a port, which a worker can read without its event
// loop and which keeps what a dead worker wrote. Shared counters wake the worker, stop it and hold it back.
import type { MessagePort } from "node:worker_threads";
import { copyPacked, type Packed } from "./binary/packed.ts";

/**
 * `news` grows whenever the host has posted or asked for a stop. `unread` weighs what the host has yet to read, and
 * `arrivals` counts the small replies that the guest has yet to.
 */
export const Slot = { news: 0, stop: 1, unread: 2, arrivals: 3 } as const;
export const SMALL_BYTES = 1024;
export const MAX_UNREAD = 2 ** 20;
export const weightOf = (message: ArrayBuffer): number => message.byteLength + 4096;

export interface WorkerSetup {
  port: MessagePort;
  slots: Int32Array;
  heapBytes: number;
  engine: WebAssembly.Module | undefined;
}

/** The worker's last message of a run. Every other one is a packed `GuestMessage`. */
export interface Done {
  /** The guest's last message, if it had room to make one. */
  last: ArrayBuffer | undefined;
  grownBytes: number;
  heapWasFull: boolean;
  /** Whether the engine trapped, after which the worker is not used again. */
  isBroken: boolean;
}

/** The host posts a `RunRequest` to start a script, and then its replies as batches of frames. */
const HEADER_BYTES = 12;

export interface Frame<Value> {
  id: number;
  kind: number;
  value: Value;
}

export function joinFrames(frames: Frame<Packed>[]): ArrayBuffer {
  const bytes = Buffer.allocUnsafeSlow(frames.reduce((sum, { value }) => sum + HEADER_BYTES + value.size, 0));
  let at = 0;
  for (const { id, kind, value } of frames) {
    for (const word of [id, kind, value.size]) at = bytes.writeInt32LE(word, at);
    at = copyPacked(value, bytes, at);
  }
  return bytes.buffer;
}

export function splitFrames(batch: ArrayBuffer, frames: Frame<Uint8Array>[]): void {
  const view = new DataView(batch);
  for (let at = 0; at < batch.byteLength; ) {
    const value = new Uint8Array(batch, at + HEADER_BYTES, view.getInt32(at + 8, true));
    frames.push({ id: view.getInt32(at, true), kind: view.getInt32(at + 4, true), value });
    at += HEADER_BYTES + value.length;
  }
}
