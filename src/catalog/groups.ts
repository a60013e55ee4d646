import type { Namespace, ToolSpec } from "../api/tool.ts";
import { BUILTIN } from "./names.ts";

export interface ToolGroup {
  namespace: Namespace;
  tools: ToolSpec[];
}

export function groupByNamespace(tools: readonly ToolSpec[]): ToolGroup[] {
  return [...Map.groupBy(tools, (tool) => tool.namespace?.name).values()].map((members) => ({
    namespace: members[0]?.namespace ?? { name: BUILTIN },
    tools: members,
  }));
}
