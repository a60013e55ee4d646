// The shape of what is known about a client: where its files are, what they mean, and what it needs of the gateway.
import { homedir } from "node:os";
import { join } from "node:path";
import type { JsonObject } from "../../../base/json.ts";
import type { ConfigDocument, Path } from "../document.ts";
import type { Rule } from "../rules.ts";
import type { Env, Syntax } from "../variables.ts";

/** The name of the gateway's entry in a client's file. */
export const GATEWAY = "codemode";
/** The gateway keeps a script's deadline, so a client's own limit on a call need only be out of the way. */
export const LONGEST_CALL_MS = 3_600_000;

export interface Dialect {
  variables: Syntax;
  /** Of `timeout`. A second by default. */
  timeoutUnitMs?: number;
  /** A shorter `timeout` is ignored. */
  shortestTimeoutMs?: number;
  usualTimeoutMs?: number;
  /** A value of `env` or `headers` that starts with `!` is a command. */
  runsCommands?: boolean;
  /** Whether the client keeps this variable of its own environment from a server. */
  withholds?(name: string): boolean;
}

/** How a client behaves during a call. */
export interface ClientHabits {
  /** Rounds of required input after which it gives up on a call. */
  rounds?: number;
  /** It cancels a call after this long, whatever the progress. */
  timeoutMs?: number;
  /** It may decline a form that has a field without asking anyone. */
  declinesFields?: boolean;
}

/** An object of servers in a file. Those of a project hide the user's of the same name. */
export interface ServerList {
  path: Path;
  project?: string;
}

export interface Launch {
  command: string;
  args: string[];
  /** The variables that the servers' entries use. */
  variables: string[];
}

/** A word that a list in one of the client's files must hold. */
export interface Listed {
  file: string;
  path: Path;
  word: string;
  /** A list that is not there allows everything, so it is not started. */
  onlyIfPresent?: boolean;
}

export interface Client {
  title: string;
  dialect: Dialect;
  /** The paths of its files, the user's and a project's, with forward slashes. */
  fileNames: RegExp;
  /** Where the user's servers may be. The first that has any is the one. */
  userFiles(env: Env): string[];
  /** The user's list comes first. */
  lists(root: unknown): ServerList[];
  /** The gateway's entry in that list. */
  entry(launch: Launch, list: ServerList): JsonObject;
  listed?(env: Env): Listed[];

  /** The folders that it has been used in. */
  projects?(root: unknown): string[];
  /** The files beside the user's that may hold rules. Grants count only in `own`, which no project can write. */
  ruleFiles?(env: Env, workspace: string): { own: string[]; others: string[] };
  rules?(document: ConfigDocument, server: string, workspace: string): Rule[];
  /** It keeps switches for servers and tools where they cannot be read. */
  hasHiddenSwitches?: boolean;
  /** It shows no question from a server. */
  cannotAsk?: boolean;

  /** With the name that it gives in `clientInfo`. */
  habits?: ClientHabits & { name: RegExp };
}

export const configFolder = (env: Env): string => env.XDG_CONFIG_HOME || join(homedir(), ".config");

/** Where desktop apps keep their settings. */
export function appFolder(env: Env): string {
  if (process.platform === "darwin") return join(homedir(), "Library/Application Support");
  return process.platform === "win32" ? env.APPDATA || join(homedir(), "AppData/Roaming") : configFolder(env);
}

export const byPlatform = (paths: { linux: string; darwin: string; win32: string }): string =>
  paths[process.platform as keyof typeof paths] ?? paths.linux;
