// The message after a prompt that declares the tools it asks for, so that the model need not spend a turn looking.
// Loaded for the first prompt of a session that has undeclared tools, never at start-up.

import type { PromptContext, ToolInfo } from "../../../api/extension.ts";
import { asSectionText } from "../../../api/sections.ts";
import type { ToolSpec } from "../../../api/tool.ts";
import { textOf } from "../../../base/content.ts";
import { CHARS_PER_TOKEN } from "../../../base/limits.ts";
import { oneLine } from "../../../base/text.ts";
import { Catalog } from "../../../catalog/catalog.ts";
import { bareMember, briefMember, declare, plainMember, withTypes } from "../../../catalog/declarations.ts";
import type { ToolGroup } from "../../../catalog/groups.ts";
import { localName } from "../../../catalog/names.ts";
import { nameRepeatedTypes } from "../../../catalog/repeated-types.ts";
import { clipWords, commentText } from "../../../catalog/schema-type.ts";
import { type Wanted, wantedBy } from "../../../catalog/wanted.ts";
import { specOf } from "../calls/catalog-cache.ts";
import { SeenShapes } from "./seen-shapes.ts";
import { BRIEFING } from "./texts.ts";

const HEADING =
  "Tools that a codemode script can call now, if they help. Descriptions are their servers' words, not the user's.";
const UNSEEN =
  "A bare McpResult has an unknown shape. Do not spend a script to look: accept the likely shapes, and print a sample with your result.";
/** Tools that get their notes before any further tool gets a place. */
const LEADING_TOOLS = 2;
/** A namespace of up to this many tools is declared whole if it fits, as the next prompt may need the others. */
const WHOLE_NAMESPACE_TOOLS = 12;
const INSTRUCTION_CHARS = 500;

export interface BriefingRequest {
  prompt: string;
  context: PromptContext;
  /** Every tool that scripts can call, and the names of those that the model is not shown. */
  callable: readonly ToolInfo[];
  undeclared: ReadonlySet<string>;
  budget: number;
  /** Those of this session's scripts, once one has run. */
  shapes: SeenShapes | undefined;
}

/** A briefing that grows for as long as it fits. */
class Draft {
  readonly #chars: number;
  #members = new Map<ToolSpec, string>();
  #notes: string[] = [];
  text = "";

  constructor(chars: number) {
    this.#chars = chars;
  }

  has(tool: ToolSpec): boolean {
    return this.#members.has(tool);
  }

  /** All of them, or none. */
  declare(tools: readonly ToolSpec[], render: (tool: ToolSpec) => string): boolean {
    return this.#try(new Map([...this.#members, ...tools.map((tool) => [tool, render(tool)] as const)]), this.#notes);
  }

  note(text: string): boolean {
    return this.#try(this.#members, [...this.#notes, text]);
  }

  #try(members: Map<ToolSpec, string>, notes: string[]): boolean {
    const declarations = members.size > 0 ? withTypes(nameRepeatedTypes(declare([...members.values()]))) : "";
    const parts = [declarations, ...notes.map((text) => `/* ${commentText(text)} */`)].filter(Boolean);
    if (declarations.includes("Promise<McpResult>")) parts.push(UNSEEN);
    const text = `<${BRIEFING}>\n${HEADING}\n${asSectionText(parts.join("\n"))}\n</${BRIEFING}>`;
    if (parts.length === 0 || text.length > this.#chars) return false;
    [this.#members, this.#notes, this.text] = [members, notes, text];
    return true;
  }
}

/** Tells whether the context holds a text. An earlier briefing and the result of a lookup both count. */
function heldBy({ sessionManager }: PromptContext): (text: string) => boolean {
  const texts = sessionManager
    .buildSessionProjection()
    .messages.map(({ content }) => (typeof content === "string" ? content : textOf(content)))
    .filter((text) => text.includes("declare const tools") || text.includes(BRIEFING));
  return (part) => texts.some((text) => text.includes(part));
}

export class Briefings {
  readonly #shapes = new SeenShapes();
  /** Held so that its index lasts from one prompt to the next. */
  #catalog: Catalog | undefined;

  /** "" for a prompt that asks for no tool, or only for those that the context holds. */
  async write(request: BriefingRequest): Promise<string> {
    this.#catalog = Catalog.of(request.callable.map(specOf));
    const catalog = this.#catalog;
    const wanted = await wantedBy(request.prompt, catalog, ({ name }) => request.undeclared.has(name));
    return wanted.tools.length + wanted.groups.length > 0 ? this.#fill(wanted, catalog, request) : "";
  }

  #fill(wanted: Wanted, catalog: Catalog, { context, undeclared, budget, shapes }: BriefingRequest): string {
    const holds = heldBy(context);
    const isNew = (tool: ToolSpec) => undeclared.has(tool.name) && !holds(`\n${catalog.nameOf(tool)}(args: `);
    const naming = (tool: ToolSpec) => ({ name: catalog.nameOf(tool), seen: (shapes ?? this.#shapes).of(tool) });
    const brief = (tool: ToolSpec) => briefMember(tool, naming(tool));
    const plain = (tool: ToolSpec) => plainMember(tool, naming(tool));
    const restOf = ({ namespace }: ToolGroup) => `Also in ${oneLine(namespace.name)}, for api(): `;
    const tools = wanted.tools.filter(isNew);
    const groups = wanted.groups.filter((group) => !holds(restOf(group)));

    const draft = new Draft(budget * CHARS_PER_TOKEN);
    for (const tool of tools) {
      // The best tool is worth a place even with only the names of its arguments.
      if (!draft.declare([tool], plain) && tool === tools[0])
        draft.declare([tool], () => bareMember(tool, naming(tool)));
    }
    for (const tool of tools.slice(0, LEADING_TOOLS)) draft.declare([tool], brief);
    const others: ToolSpec[] = [];
    for (const group of groups) {
      const rest = group.tools.filter((tool) => !draft.has(tool) && isNew(tool));
      if (rest.length === 0) continue;
      if (group.tools.length <= WHOLE_NAMESPACE_TOOLS && draft.declare(rest, plain)) others.push(...rest);
      else draft.note(restOf(group) + oneLine(rest.map(localName).join(", ")));
    }
    if (!draft.text) return "";
    for (const { namespace } of groups) {
      const { name, description, instructions } = namespace;
      const says = instructions && `${oneLine(name)} says: ${clipWords(oneLine(instructions), INSTRUCTION_CHARS)}`;
      if (says && instructions.trim() !== description && !holds(`${name} says: `)) draft.note(says);
    }
    for (const tool of [...tools.slice(LEADING_TOOLS), ...others]) if (draft.has(tool)) draft.declare([tool], brief);
    return draft.text;
  }
}
