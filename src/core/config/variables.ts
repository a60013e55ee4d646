// `${…}` in a config's strings, in the forms that Pi, Claude, Cursor and VS Code write.
import { homedir } from "node:os";
import { basename, sep } from "node:path";
import { isObject } from "../../base/json.ts";

export class ConfigProblem extends Error {
  readonly path: (string | number)[];

  /** `path` leads to the value, from the one that was being read. */
  constructor(path: (string | number)[], message: string) {
    super(message);
    this.path = path;
  }
}

export interface Scope {
  env: Record<string, string | undefined>;
  workspace: string;
  /** Gets each value that is taken from the environment. */
  used?: string[];
}

function expandText(text: string, path: (string | number)[], { env, workspace, used }: Scope): string {
  const predefined = new Map([
    ["userHome", homedir()],
    ["workspaceFolder", workspace],
    ["workspaceFolderBasename", basename(workspace)],
    ["pathSeparator", sep],
    ["/", sep],
  ]);
  return text.replace(
    /\$\{(?:(env|input):)?([\w./-]+?)(?::-([^}]*))?\}/g,
    (reference, kind, name: string, fallback?: string) => {
      if (kind === "input")
        throw new ConfigProblem(path, `uses ${reference}, which only VS Code can ask for. Use an environment variable`);
      const known = kind ? undefined : predefined.get(name);
      if (known !== undefined) return known;
      const value = Object.hasOwn(env, name) ? env[name] : undefined;
      if (value === undefined && fallback === undefined)
        throw new ConfigProblem(
          path,
          `uses the environment variable ${name}, which is not set. Set it, or write \${${name}:-default}`,
        );
      if (value) used?.push(value);
      return value || (fallback ?? "");
    },
  );
}

export function expand(value: unknown, scope: Scope, path: (string | number)[] = []): unknown {
  if (typeof value === "string") return expandText(value, path, scope);
  if (Array.isArray(value)) return value.map((item, index) => expand(item, scope, [...path, index]));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, expand(item, scope, [...path, key])]));
}
