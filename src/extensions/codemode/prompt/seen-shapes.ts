// The types of the results that tools have given, for tools whose schemas do not say. They last across sessions.

import { isMcpTool, type ToolSpec } from "../../../api/tool.ts";
import { type McpResult, textsOf } from "../../../base/content.ts";
import { isObject, tryParseJson } from "../../../base/json.ts";
import { DAY_MS, nameFor, OwnFiles } from "../../../base/own-files.ts";
import { shapeOfResults } from "../../../catalog/shape.ts";
import { withNullableSpeltOut } from "../../../catalog/values.ts";

/** Shapes are worked out when asked for, or this long after a result, so that neither delays a script nor stays in memory. */
const SETTLE_MS = 1000;
/** Parsing more than this, only for its shape, would hold the host's thread. */
const MAX_TEXT_CHARS = 4_000_000;
const SAMPLED_BLOCKS = 3;
const SHAPES = { name: "shapes", version: 1, bounds: { bytes: 32 * 1024 * 1024, ageMs: 90 * DAY_MS } };

interface Known {
  shape?: string;
  /** The shape without the keys that may be data, which is all that goes to disk. */
  lasting?: string;
  sendsLists: boolean;
  /** What this session last wrote. Writing once in each session keeps a file that is in use from ageing. */
  written?: string;
}

const fileOf = ({ namespace, name, parameters, outputSchema }: ToolSpec): string =>
  nameFor(namespace?.name, name, withNullableSpeltOut(parameters), outputSchema);

/** Items are alike. A block of data beside one of paging is not a list. */
function isListOfBlocks({ content, structuredContent }: McpResult): boolean {
  if (structuredContent != null || !Array.isArray(content) || content.length < 2) return false;
  const texts = textsOf(content).slice(0, SAMPLED_BLOCKS);
  if (texts.length < 2 || texts.some((text) => text.length > MAX_TEXT_CHARS)) return false;
  const [first, ...others] = texts.map(tryParseJson);
  const isAlike = (other: unknown) =>
    isObject(first)
      ? isObject(other) && Object.keys(other).some((key) => Object.hasOwn(first, key))
      : typeof other === typeof first && typeof first !== "object";
  return first !== undefined && others.every(isAlike);
}

/** An empty list says less than a full one did, and "nothing found" in prose less than either. */
function isPoorer(shape: string, before = ""): boolean {
  if (shape.startsWith("McpResult /*")) return before.startsWith("McpResult<");
  return /unknown|<\{\}>|<null>/.test(shape) && shape.length < before.length && !before.startsWith("McpResult /*");
}

export class SeenShapes {
  readonly #files = new OwnFiles(SHAPES);
  readonly #known = new Map<string, Known>();
  readonly #knownByTool = new WeakMap<ToolSpec, Known>();
  /** A tool's first result and its latest: of pages, the last is often empty. */
  readonly #unsettled = new Map<ToolSpec, unknown[]>();
  #timer: NodeJS.Timeout | undefined;

  note(tool: ToolSpec, value: unknown): void {
    if (typeof value !== "object" || value === null) return;
    if (isMcpTool(tool) && !this.sendsLists(tool)) this.#about(tool).sendsLists = isListOfBlocks(value);
    if ("content" in value && textsOf(value.content).some((text) => text.length > MAX_TEXT_CHARS)) return;
    const results = this.#unsettled.get(tool);
    if (results) results[1] = value;
    else this.#unsettled.set(tool, [value]);
    this.#timer ??= setTimeout(() => this.flush(), SETTLE_MS).unref();
  }

  of(tool: ToolSpec): string | undefined {
    if (tool.outputSchema === undefined) return undefined;
    this.flush();
    return this.#about(tool).shape;
  }

  /** Whether the tool has sent a list as one block for each item. */
  sendsLists(tool: ToolSpec): boolean {
    return this.#about(tool).sendsLists;
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const unsettled = [...this.#unsettled];
    this.#unsettled.clear();
    for (const [tool, values] of unsettled) {
      try {
        this.#settle(tool, values);
      } catch {
        // A folder that cannot be written costs the next session a look, and nothing else.
      }
    }
  }

  #settle(tool: ToolSpec, values: unknown[]): void {
    const known = this.#about(tool);
    const { sendsLists } = known;
    const { shape, lasting } = shapeOfResults(tool, values, sendsLists);
    if (!isPoorer(shape, known.shape)) Object.assign(known, { shape, lasting });
    const data = { shape: known.lasting, sendsLists };
    if (known.written === JSON.stringify(data)) return;
    known.written = JSON.stringify(data);
    this.#files.write(fileOf(tool), data);
  }

  #about(tool: ToolSpec): Known {
    let known = this.#knownByTool.get(tool);
    if (known) return known;
    const file = fileOf(tool);
    known = this.#known.get(file);
    if (!known) {
      const saved = this.#files.read(file);
      const shape = isObject(saved) && typeof saved.shape === "string" ? saved.shape : undefined;
      known = { shape, lasting: shape, sendsLists: isObject(saved) && saved.sendsLists === true };
      this.#known.set(file, known);
    }
    this.#knownByTool.set(tool, known);
    return known;
  }
}
