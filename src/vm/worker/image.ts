// The VM as every script finds it: the engine's memory after the guest has loaded. The build makes it once.
import type { Lent } from "../lent.ts";
import type { GuestExports, GuestImports } from "../protocol.ts";
import { lent } from "./lent.ts";
import type { Snapshot } from "./memory.ts";
import type { Roots, Value } from "./quickjs.ts";

export const GUEST_IMPORTS = [
  "send",
  "ask",
  "end",
  "arrivals",
  "stateOf",
  "resultOf",
] as const satisfies (keyof GuestImports)[];
export const LENT = Object.keys(lent) as (keyof Lent)[];
/** The VM knows a native function by its place in this list. */
export const NATIVES = [...GUEST_IMPORTS, ...LENT];

export interface Image extends Roots {
  snapshot: Snapshot;
  exports: Record<keyof GuestExports, Value>;
}
