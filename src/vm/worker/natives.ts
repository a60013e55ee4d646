// The functions of the VM that run out here.
import type { JSValueConstPointer } from "@jitl/quickjs-ffi-types";
import { pack } from "../binary/pack.ts";
import { bytesOf } from "../binary/packed.ts";
import { unpack } from "../binary/unpack.ts";
import { errorInfo } from "../reply.ts";
import { type Heap, NOT_PLAIN, VALUE_BYTES } from "./heap.ts";
import { type Image, LENT, NATIVES } from "./image.ts";
import { lent } from "./lent.ts";
import type { Native, QuickJs, Value } from "./quickjs.ts";

/** Takes a packed message. Gives a packed answer, a number or nothing. */
type Messenger = (message: Uint8Array) => Uint8Array | number | undefined;
export type GuestHost = Record<"send" | "ask" | "end", Messenger> & { arrivals(): number };

export function createNatives(js: QuickJs, heap: Heap, image: Image, host: GuestHost): Native[] {
  const toValue = (data: unknown): Value =>
    typeof data === "number" ? js.number(data) : js.decode(bytesOf(pack(data)));

  function messenger(deliver: Messenger): Native {
    return (_self, _count, message) => {
      const delivered = js.encode(message, deliver);
      if (!delivered) return js.outOfMemory();
      const { result } = delivered;
      return typeof result === "object" ? js.decode(result) : result ? js.number(result) : (0 as Value);
    };
  }

  function lender(lentFunction: (...args: never[]) => unknown): Native {
    return (_self, count, first) => {
      try {
        const args: unknown[] = [];
        for (let at = first; args.length < count; at = (at + VALUE_BYTES) as JSValueConstPointer) {
          const plain = heap.plainAt(at);
          const read = plain === NOT_PLAIN ? js.encode(at, unpack) : { result: plain };
          if (!read) return js.outOfMemory();
          args.push(read.result);
        }
        return toValue(Reflect.apply(lentFunction, undefined, args));
      } catch (error) {
        const made = js.apply(image.exports.errorFrom, [toValue(errorInfo(error))]);
        return js.raise(js.exceptionOf(made) || made);
      }
    };
  }

  const byName: Record<string, Native> = {
    send: messenger(host.send),
    ask: messenger(host.ask),
    end: messenger(host.end),
    arrivals: () => js.number(host.arrivals()),
    stateOf: (_self, _count, promise) => js.number(js.ffi.QTS_PromiseState(js.context, promise)),
    resultOf: (_self, _count, promise) => js.ffi.QTS_PromiseResult(js.context, promise),
    ...Object.fromEntries(LENT.map((name) => [name, lender(lent[name])])),
  };
  return NATIVES.map((name) => byName[name] as Native);
}
