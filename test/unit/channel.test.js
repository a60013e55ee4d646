import { MessageChannel } from "node:worker_threads";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { wrapBytes } from "../../src/vm/binary/packed.ts";
import { Channel, channelMemory } from "../../src/vm/channel.ts";

test("frames of any size arrive whole and in order, however far the reader falls behind", () => {
  const size = fc.oneof(fc.nat(100), fc.integer({ min: 16_000, max: 16_400 }), fc.nat(300_000));
  const burst = fc.record({ size, sends: fc.nat(30), takes: fc.nat(30) });
  fc.assert(
    fc.property(fc.array(burst), (bursts) => {
      const [memory, { port1, port2 }] = [channelMemory(), new MessageChannel()];
      const [writer, reader] = [new Channel(memory, port1), new Channel(memory, port2)];
      const waiting = [];
      let id = 0;
      for (const { size, sends, takes } of [...bursts, { sends: 0, takes: Infinity }]) {
        for (let left = sends; left > 0; left--) {
          waiting.push({ id: ++id, bytes: Buffer.alloc(size, `frame ${id}`) });
          writer.send(id, id % 7, wrapBytes(waiting.at(-1).bytes));
        }
        for (const sent of waiting.splice(0, takes)) {
          const frame = reader.take();
          expect([frame.id, frame.kind, sent.bytes.equals(frame.bytes)]).toEqual([sent.id, sent.id % 7, true]);
        }
      }
      expect([reader.take(), reader.weight, reader.smallFrames]).toEqual([undefined, 0, 0]);
      port1.close();
    }),
  );
});
