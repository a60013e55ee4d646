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

/** A namespace of up to this many tools is declared as far as it fits, since a job seldom needs only the best tool. */
const SMALL_NAMESPACE_TOOLS = 30;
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

const looksAround = (tool: ToolSpec): boolean =>
  tool.annotations?.readOnlyHint ?? /(?<![a-z])(list|get|read|search|describe)/.test(localName(tool));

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
    for (const [rank, tool] of tools.entries()) {
      // The best tool is worth a place even with only the names of its arguments.
      const renders = rank === 0 ? [briefMember, plainMember, bareMember] : [plainMember];
      renders.some((render) => draft.add([as(render, tool)]));
    }
    const others: ToolSpec[] = [];
    // A name takes a token at least, so no larger namespace can fit.
    for (const group of groups.filter((each) => each.tools.length <= budget)) {
      // Whatever the job, it is likely to start by looking around.
      const rest = group.tools
        .filter((tool) => !isDrafted(tool) && isNew(tool))
        .sort((a, b) => Number(looksAround(b)) - Number(looksAround(a)));
      if (rest.length === 0) continue;
      const members = group.tools.length > SMALL_NAMESPACE_TOOLS ? [] : rest.map((tool) => as(plainMember, tool));
      for (let count = members.length; count >= 0; count--) {
        const names = oneLine(rest.slice(count).map(localName).join(", "));
        if (draft.add(members.slice(0, count), ...(names ? [restOf(group) + names] : []))) break;
      }
      others.push(...rest);
    }
    if (!draft.text) return "";
    for (const { namespace } of groups) {
      const { name, description, instructions } = namespace;
      const says = instructions && `${oneLine(name)} says: ${clipWords(oneLine(instructions), INSTRUCTION_CHARS)}`;
      if (says && instructions.trim() !== description && !holds(`${name} says: `)) draft.add([], says);
    }
    for (const tool of [...tools, ...others].filter(isDrafted)) draft.add([as(briefMember, tool)]);
    return draft.text;
  }
}
