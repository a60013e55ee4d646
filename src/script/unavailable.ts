// What scripts reach for that the sandbox lacks, and what to do instead.

export const MODULE_ADVICE = "The sandbox has no modules and no Node.";
const NETWORK_ADVICE = "The sandbox has no network.";
export const RAW_ADVICE =
  "Or use a raw block, where nothing is escaped:\nconst body = <<'END'; // ends in a newline\nany text\nEND";
export const DATA_ADVICE = "This is data, not a script. Send JavaScript, such as return await tools.NAME({ ... }).";
export const SHELL_ADVICE = "This is shell, not JavaScript.";
export const SHELL_COMMAND =
  /^(ls|cd|cat|echo|grep|rg|find|git|npm|npx|node|python3?|pip|curl|wget|mkdir|rm|cp|mv|sed|awk|head|tail|wc|pwd|make|cargo|go|docker|touch|sudo|bash|sh)(\s+[^\s=(]|\s*$)/;

export const UNAVAILABLE_GLOBALS = new Map([
  ...["require", "fs", "process", "Deno", "Bun", "__dirname", "__filename"].map(
    (name) => [name, MODULE_ADVICE] as const,
  ),
  ...["fetch", "XMLHttpRequest", "WebSocket"].map((name) => [name, NETWORK_ADVICE] as const),
  ...["module", "exports"].map((name) => [name, "Send the function's body, and return the result."] as const),
  ["AbortController", "Calls are cancelled when the script ends. To stop waiting, use Promise.race with sleep(ms)."],
  ["Buffer", "Use TextEncoder, TextDecoder, atob, btoa or Uint8Array.fromBase64."],
  ["setInterval", "Use a loop with await sleep(ms)."],
  ["setImmediate", "Use await sleep(0)."],
  ["print", "Use text(value)."],
]);

/** The globals that a script's own variable is most likely to hide. */
export const HELPERS = new Set([
  "tools",
  "text",
  "image",
  "exit",
  "store",
  "load",
  "sleep",
  "api",
  "searchTools",
  "describeTool",
  "describeNamespace",
]);

export const shadowAdvice = (name: string): string =>
  `The script's own variable ${name} shadows the global of that name. Rename the variable.`;

const STAND_INS: [advice: string, tool: string, use: string][] = [
  [MODULE_ADVICE, "read", "tools.read({ path })"],
  [MODULE_ADVICE, "bash", "tools.bash({ command })"],
  [NETWORK_ADVICE, "bash", "curl through tools.bash({ command })"],
  [SHELL_ADVICE, "bash", 'await tools.bash({ command: "..." })'],
];

/** Follows the advice in `message` with what to use instead, of the tools that this host has. */
export function forHostWith(hasTool: (name: string) => boolean, message: string): string {
  const standIns = STAND_INS.filter(([advice]) => message.includes(advice));
  const uses = standIns.flatMap(([, tool, use]) => (hasTool(tool) ? use : []));
  const fix = uses.length > 0 ? `Use ${uses.join(" or ")}.` : "Find a tool with await api({ query }).";
  return standIns[0] ? message.replace(standIns[0][0], `$& ${fix}`) : message;
}
