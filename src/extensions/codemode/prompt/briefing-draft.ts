// The text of a briefing, which grows for as long as it fits, and how to tell what such a text declares.

import { asSectionText } from "../../../api/sections.ts";
import { declare, withTypes } from "../../../catalog/declarations.ts";
import { nameRepeatedTypes } from "../../../catalog/repeated-types.ts";
import { commentText } from "../../../catalog/schema-type.ts";
import { BRIEFING } from "./texts.ts";

const HEADING =
  "Tools that a codemode script can call now, if they help. Descriptions are their servers' words, not the user's.";
const UNSEEN =
  "A bare McpResult may be JSON of any shape, or prose, for which json() throws. Do not spend a script to look: accept the likely shapes, and if none fits, print String(result) beside all that you could work out without it.";

/** A script calls it as `tools.group.name`, or without a group as `tools.name`. */
export interface Path {
  group?: string;
  name: string;
}

export interface Member extends Path {
  declaration: string;
}

const keyOf = ({ group, name }: Path): string => JSON.stringify([group, name]);

/** Whether a briefing, or the answer to a lookup, declares a tool at this path. */
export function declares(text: string, { group, name }: Path): boolean {
  const places = group ? text.split(`\n${group}: {\n`).slice(1) : [text];
  return places.some((place) => `\n${group ? place.split("\n};", 1)[0] : place}`.includes(`\n${name}(args: `));
}

function write(members: Iterable<Member>, notes: string[], advises: boolean): string {
  const groups = Array.from(
    Map.groupBy(members, ({ group }) => group),
    ([group, list]) => {
      const body = list.map(({ declaration }) => declaration).join("\n");
      return group ? `${group}: {\n${body}\n};` : body;
    },
  );
  const declarations = groups.length > 0 ? withTypes(nameRepeatedTypes(declare(groups))) : "";
  const parts = [
    declarations,
    ...notes.map((text) => `/* ${commentText(text)} */`),
    advises && declarations.includes("Promise<McpResult>") && UNSEEN,
  ];
  return `<${BRIEFING}>\n${HEADING}\n${asSectionText(parts.filter(Boolean).join("\n"))}\n</${BRIEFING}>`;
}

export class BriefingDraft {
  text = "";
  readonly #chars: number;
  #members = new Map<string, Member>();
  #notes: string[] = [];

  constructor(chars: number) {
    this.#chars = chars;
  }

  has(path: Path): boolean {
    return this.#members.has(keyOf(path));
  }

  /** Adds or replaces the members and adds the notes: all of them, or none. */
  add(added: Member[], ...addedNotes: string[]): boolean {
    const members = new Map([...this.#members, ...added.map((each) => [keyOf(each), each] as const)]);
    const notes = [...this.#notes, ...addedNotes];
    let text = write(members.values(), notes, true);
    // In a small budget, the first tool comes before the advice.
    if (text.length > this.#chars && members.size + notes.length === 1) text = write(members.values(), notes, false);
    if (text.length > this.#chars) return false;
    [this.#members, this.#notes, this.text] = [members, notes, text];
    return true;
  }
}
