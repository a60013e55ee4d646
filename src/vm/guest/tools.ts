// The `tools` global. The host knows the names, so a script pays only for those that it touches.
import { SCRIPT_FILE } from "../protocol.ts";
import { callTool } from "./calls.ts";
import { ask } from "./host.ts";
import { create } from "./intrinsics.ts";

type Node = Record<string, unknown>;

const below = (path: string, key: string): string => (path ? `${path}.${key}` : key);

/** Without a `stack`, each call takes its own, which costs more than the rest of the call. */
function caller(path: string, stack?: string) {
  const label = `tools.${path}`;
  return (...args: unknown[]) => callTool(path, label, stack, args);
}

/** `tools`, or a group such as `tools.github`, as a script sees it when it looks: only what exists is there. */
function group(path: string, target: object): Node {
  const members: Node = create(null);
  function member(key: string | symbol): unknown {
    if (typeof key !== "string" || key === "then" || key === "toJSON") return undefined;
    if (!(key in members)) {
      const name = below(path, key);
      const { isTool, isGroup } = ask<{ isTool: boolean; isGroup: boolean }>({ about: "name", path: name });
      const self = isTool ? caller(name) : undefined;
      members[key] = isGroup ? group(name, self ?? {}) : self;
    }
    return members[key];
  }
  return new Proxy(target as Node, {
    get: (own, key) =>
      Object.hasOwn(own, key) ? own[key as string] : (member(key) ?? (path ? own : Object.prototype)[key as never]),
    has: (own, key) => Object.hasOwn(own, key) || member(key) !== undefined,
    ownKeys: (own) => [...new Set([...ask<string[]>({ about: "members", path }), ...Object.keys(own)])],
    getOwnPropertyDescriptor(own, key) {
      if (Object.hasOwn(own, key)) return Reflect.getOwnPropertyDescriptor(own, key);
      const value = member(key);
      return value ? { value, enumerable: true, configurable: true, writable: true } : undefined;
    },
  });
}

const assigned: Node = create(null);
export const tools = group("", assigned);

/** Every path is callable, so the host can wait for a server that is connecting, or name the tool that was meant. */
function anyPath(path: string, stack: string): Node {
  const members: Node = create(null);
  return new Proxy(caller(path, stack) as unknown as Node, {
    get(_target, key: string) {
      if (!path && key in assigned) return assigned[key];
      members[key] ??= anyPath(below(path, String(key)), stack);
      return members[key];
    },
  });
}

const bySite: Node = create(null);

/** What `tools` stands for where it is being called through. */
export function calling(value: unknown, offset: number): unknown {
  if (value !== tools) return value;
  bySite[offset] ??= anyPath("", `    at ${SCRIPT_FILE}@${offset}`);
  return bySite[offset];
}
