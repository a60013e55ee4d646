// What is derived from a list of tools holds nothing of a session, so sessions with the same tools share one copy.
import type { ToolSpec } from "../api/tool.ts";

/** Hosts copy a tool's objects, but not what is in them. */
function isAlike(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return false;
  const entries = Object.entries(a);
  return entries.length === Object.keys(b).length && entries.every(([key, value]) => value === (b as never)[key]);
}

/** Wraps `make`, which reads only `fields` of each tool. What it made lasts while anyone holds it. */
export function sharedByTools<Made extends { readonly tools: readonly ToolSpec[] }>(
  fields: readonly (keyof ToolSpec)[],
  make: (tools: readonly ToolSpec[]) => Made,
): (tools: readonly ToolSpec[]) => Made {
  const living = new Set<WeakRef<Made>>();
  return (tools) => {
    const isSame = (other: ToolSpec, at: number) => fields.every((field) => isAlike(other[field], tools[at]?.[field]));
    for (const reference of living) {
      const made = reference.deref();
      if (!made) living.delete(reference);
      else if (made.tools.length === tools.length && made.tools.every(isSame)) return made;
    }
    const made = make(tools);
    living.add(new WeakRef(made));
    return made;
  };
}
