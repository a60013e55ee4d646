import { readdir } from "node:fs/promises";
import { confine } from "./confinement.ts";

export default async function* ls({ path }: { path?: string }, cwd: string): AsyncGenerator<string> {
  const entries = await readdir((await confine(cwd, path)).path, { withFileTypes: true });
  const names = entries.map((entry) => entry.name + (entry.isDirectory() ? "/" : ""));
  yield* names.sort((a, b) => (a.toLowerCase() < b.toLowerCase() ? -1 : 1));
}
