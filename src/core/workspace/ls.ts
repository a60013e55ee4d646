import { readdir } from "node:fs/promises";
import { confine } from "./confinement.ts";
import { type Listing, rowMeter } from "./rows.ts";

export default async function ls(
  { path, limit }: { path?: string; limit?: number },
  { cwd, limits }: Listing,
): Promise<string[]> {
  const entries = await readdir(confine(cwd, path), { withFileTypes: true });
  const names = entries.map((entry) => entry.name + (entry.isDirectory() ? "/" : ""));
  return names
    .sort((a, b) => (a.toLowerCase() < b.toLowerCase() ? -1 : 1))
    .slice(0, limit)
    .map(rowMeter(limits));
}
