import { confine } from "./confinement.ts";
import { globMatcher, walk } from "./walk.ts";

export default async function* find(
  { pattern, path }: { pattern: string; path?: string },
  cwd: string,
): AsyncGenerator<string> {
  const { root, path: start } = await confine(cwd, path);
  const matches = globMatcher(pattern);
  for await (const found of walk(root, start))
    if (matches(found.path)) yield found.path + (found.kind === "folder" ? "/" : "");
}
