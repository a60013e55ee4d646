// References to variables in a config's strings, in each syntax that a client has.
import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, resolve, sep } from "node:path";
import { isObject } from "../../base/json.ts";
import type { Path } from "./document.ts";

export class ConfigProblem extends Error {
  readonly path: Path;

  /** `path` leads to the value, from the one that was being read. */
  constructor(path: Path, message: string) {
    super(message);
    this.path = path;
  }
}

export type Env = Record<string, string | undefined>;

export interface Scope {
  env: Env;
  workspace: string;
  /** Where the path of a file that gives a value starts. */
  folder: string;
  /** Gets each variable that is looked up. */
  names?: Set<string>;
  /** Gets each value that is taken from the environment or a file. */
  secrets?: string[];
}

export type Syntax = (text: string, path: Path, scope: Scope) => string;

/** The variable by which a client says which folder is open. */
export const WORKSPACE = "CODEMODE_WORKSPACE";

export const fromHome = (path: string): string => path.replace(/^~(?=[/\\]|$)/, homedir);

export function lookUp(name: string, { env, names, secrets }: Scope): string | undefined {
  const value = Object.hasOwn(env, name) ? env[name] : undefined;
  names?.add(name);
  if (value) secrets?.push(value);
  return value;
}

export function unset(name: string, path: Path): never {
  throw new ConfigProblem(path, `uses the environment variable ${name}, which is not set. Set it where codemode runs`);
}

const BRACED = /\$\{(?:(env|input|config|command|workspaceFolder):(?!-))?([\w./-]+?)(?::-([^}]*))?\}/g;

function resolveBraced([reference, kind, name = "", fallback]: string[], path: Path, scope: Scope): string {
  if (kind && kind !== "env")
    throw new ConfigProblem(path, `uses ${reference}, which only VS Code can give. Use an environment variable`);
  const predefined = new Map([
    ["userHome", homedir()],
    ["workspaceFolder", scope.workspace],
    ["workspaceFolderBasename", basename(scope.workspace)],
    ["CLAUDE_PROJECT_DIR", scope.workspace],
    ["pathSeparator", sep],
    ["/", sep],
  ]);
  if (name.startsWith("workspaceFolder")) scope.names?.add(WORKSPACE);
  const value = (kind ? undefined : predefined.get(name)) ?? lookUp(name, scope);
  return fallback === undefined ? (value ?? unset(name, path)) : value || fallback;
}

const isNamedValue = (path: Path): boolean => path[0] === "env" || path[0] === "headers";

export const literally: Syntax = (text) => text;

/** `${NAME}`, `${env:NAME}` and `${NAME:-default}`. */
export const braces: Syntax = (text, path, scope) =>
  text.replace(BRACED, (...match) => resolveBraced(match, path, scope));

const BRACED_OR_BARE = new RegExp(`${BRACED.source}|\\$([A-Za-z_]\\w*)`, "g");

/** Also `$NAME` in `env` and `headers`. A `$` inside a password, or in a command for the shell, stays. */
export const bracesAndBareValues: Syntax = (text, path, scope) =>
  !isNamedValue(path) || text.startsWith("!")
    ? braces(text, path, scope)
    : text.replace(BRACED_OR_BARE, (...match) => {
        const [reference, , , , name, at] = match;
        if (name === undefined) return resolveBraced(match, path, scope);
        const isPlainlyMeant = /^[A-Z_][A-Z\d_]+$/.test(name) && /^\s?$/.test(text[at - 1] ?? "");
        return lookUp(name, scope) ?? (isPlainlyMeant ? unset(name, path) : reference);
      });

/** `$NAME` and `${NAME:-default}` anywhere. One that is not set is empty in `env` and `headers`, and else stays. */
export const dollars: Syntax = (text, path, scope) =>
  text.replace(/\$(?:(\w+)|\{([^}]+?)(?::-([^}]*))?\})/g, (reference, bare, braced, fallback?: string) => {
    const value = lookUp(bare ?? braced, scope);
    return fallback === undefined ? (value ?? (isNamedValue(path) ? "" : reference)) : value || fallback;
  });

/** `{env:NAME}`, which is empty when it is not set, and `{file:path}`. */
export const tags: Syntax = (text, path, scope) =>
  text
    .replace(/\{env:([^}]+)\}/g, (_, name) => lookUp(name, scope) ?? "")
    .replace(/\{file:([^}]+)\}/g, (_, file) => {
      try {
        const value = readFileSync(resolve(scope.folder, fromHome(file)), "utf8").trim();
        scope.secrets?.push(value);
        return value;
      } catch {
        throw new ConfigProblem(path, "names a file that cannot be read");
      }
    });

export function expand(value: unknown, syntax: Syntax, scope: Scope, path: Path = []): unknown {
  if (typeof value === "string") return syntax(value, path, scope);
  const inside = (item: unknown, key: string | number) => expand(item, syntax, scope, [...path, key]);
  if (Array.isArray(value)) return value.map(inside);
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, inside(item, key)]));
}
