// The clients that are known, by the name that `codemode setup` takes.
import { claudeCode, claudeDesktop } from "./claude.ts";
import type { Client, ClientHabits } from "./client.ts";
import { codex } from "./codex.ts";
import { cursor, vscode } from "./editors.ts";
import { gemini } from "./gemini.ts";
import { opencode } from "./opencode.ts";

export const CLIENTS: ReadonlyMap<string, Client> = new Map(
  Object.entries({
    "claude-code": claudeCode,
    "claude-desktop": claudeDesktop,
    cursor,
    vscode,
    codex,
    gemini,
    opencode,
  }),
);

export const habitsOf = (clientInfoName = ""): ClientHabits =>
  [...CLIENTS.values()].find(({ habits }) => habits?.name.test(clientInfoName))?.habits ?? {};
