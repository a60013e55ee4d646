// `codemode grants`: the tools for which the user answered "always".
import { inert } from "../base/terminal.ts";
import { oneLine } from "../base/text.ts";
import { UsageError } from "../core/config/text-file.ts";
import { type LastingGrant, LastingGrants, toolPattern } from "../core/grants.ts";
import type { Invocation } from "./commands.ts";

const isMeant = (name: string, { tool, server }: LastingGrant): boolean => name === server || toolPattern(name)(tool);
const print = (line: string): void => console.log(oneLine(inert(line)));

export default function grants({ operands: [, ...names] }: Invocation): number {
  const all = new LastingGrants().list();
  if (names.length === 0) {
    for (const { tool, server, grantedAt } of all) print(`${tool} (${server}, since ${grantedAt.slice(0, 10)})`);
    print(all.length > 0 ? "To remove one: codemode grants remove NAME" : "No tool is always allowed.");
    return 0;
  }
  const stray = names.find((name) => name !== "*" && !all.some((grant) => isMeant(name, grant)));
  if (stray !== undefined)
    throw new UsageError(`No grant matches ${stray}, so none was removed. codemode grants lists them.`);
  for (const grant of all.filter((grant) => names.some((name) => isMeant(name, grant)))) {
    grant.remove();
    print(`Removed ${grant.tool}`);
  }
  return 0;
}
