// The message after a prompt that declares the tools it asks for, so that the model need not spend a turn looking.
// Loaded for the first prompt of a session that has undeclared tools, never at start-up.

import type { PromptContext, ToolInfo } from "../../../api/extension.ts";
import type { ToolSpec } from "../../../api/tool.ts";
import { textOf } from "../../../base/content.ts";
import { CHARS_PER_TOKEN } from "../../../base/limits.ts";
import { oneLine } from "../../../base/text.ts";
import { Catalog } from "../../../catalog/catalog.ts";
import { bareMember, briefMember, plainMember } from "../../../catalog/declarations.ts";
import type { ToolGroup } from "../../../catalog/groups.ts";
import { identifierOf, localName } from "../../../catalog/names.ts";
import { clipWords } from "../../../catalog/schema-type.ts";
import { type Wanted, wantedBy } from "../../../catalog/wanted.ts";
import { specOf } from "../calls/catalog-cache.ts";
import { BriefingDraft, declares, type Member, type Path } from "./briefing-draft.ts";
import { SeenShapes } from "./seen-shapes.ts";
import { BRIEFING } from "./texts.ts";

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

/** The texts of the context that declare tools: earlier briefings, and the results of lookups. */
const declaringTexts = ({ sessionManager }: PromptContext): string[] =>
  sessionManager
    .buildSessionProjection()
    .messages.map(({ content }) => (typeof content === "string" ? content : textOf(content)))
    .filter((text) => text.includes("declare const tools") || text.includes(BRIEFING));

/** Under its namespace, which is then written once, unless a call by that path would mean something else. */
function pathOf(tool: ToolSpec, catalog: Catalog): Path {
  const [group, name] = [tool.namespace?.name, identifierOf(localName(tool))];
  const isNested = group && group === identifierOf(group) && catalog.find(`${group}.${name}`) === tool;
  return isNested && !catalog.find(group) ? { group, name } : { name: catalog.nameOf(tool) };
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
    const texts = declaringTexts(context);
    const holds = (part: string) => texts.some((text) => text.includes(part));
    const isDeclared = (tool: ToolSpec) =>
      [pathOf(tool, catalog), { name: catalog.nameOf(tool) }].some((path) =>
        texts.some((text) => declares(text, path)),
      );
    const isNew = (tool: ToolSpec) => undeclared.has(tool.name) && !isDeclared(tool);
    const as = (render: typeof briefMember, tool: ToolSpec): Member => {
      const path = pathOf(tool, catalog);
      return { ...path, declaration: render(tool, { name: path.name, seen: (shapes ?? this.#shapes).of(tool) }) };
    };
    const restOf = ({ namespace }: ToolGroup) => `Also in ${oneLine(namespace.name)}, for api(): `;
    const tools = wanted.tools.filter(isNew);
    const groups = wanted.groups.filter((group) => !holds(restOf(group)));

    const draft = new BriefingDraft(budget * CHARS_PER_TOKEN);
    const isDrafted = (tool: ToolSpec) => draft.has(pathOf(tool, catalog));
    for (const tool of tools) {
      // The best tool is worth a place even with only the names of its arguments.
      if (!draft.declare(as(plainMember, tool)) && tool === tools[0]) draft.declare(as(bareMember, tool));
    }
    for (const tool of tools.slice(0, LEADING_TOOLS)) draft.declare(as(briefMember, tool));
    const others: ToolSpec[] = [];
    // A name takes a token at least, so no larger namespace can fit.
    for (const group of groups.filter((each) => each.tools.length <= budget)) {
      const rest = group.tools.filter((tool) => !isDrafted(tool) && isNew(tool));
      if (rest.length === 0) continue;
      const isSmall = group.tools.length <= WHOLE_NAMESPACE_TOOLS;
      if (isSmall && draft.declare(...rest.map((tool) => as(plainMember, tool)))) others.push(...rest);
      else draft.note(restOf(group) + oneLine(rest.map(localName).join(", ")));
    }
    if (!draft.text) return "";
    for (const { namespace } of groups) {
      const { name, description, instructions } = namespace;
      const says = instructions && `${oneLine(name)} says: ${clipWords(oneLine(instructions), INSTRUCTION_CHARS)}`;
      if (says && instructions.trim() !== description && !holds(`${name} says: `)) draft.note(says);
    }
    for (const tool of [...tools.slice(LEADING_TOOLS), ...others].filter(isDrafted))
      draft.declare(as(briefMember, tool));
    return draft.text;
  }
}
