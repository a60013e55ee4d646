import { ask } from "./host.ts";
import { install } from "./intrinsics.ts";

function toJSON(this: { name: string }): unknown {
  return { ...this, ...ask<object>({ about: "summary", name: this.name }) };
}

/** Search hits and `ALL_TOOLS` hold whole descriptions for the script, and print as short summaries. */
export function asToolList(entries: object[]): object[] {
  for (const entry of entries) install(entry, { toJSON });
  return entries;
}
