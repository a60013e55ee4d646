// Pi's `edit` and `write`. Both save UTF-8, whatever the file was, and `edit` ignores arguments that it does not know.
import { isUtf8 } from "node:buffer";
import { isObject, type JsonObject, tryParseJson } from "../../base/json.ts";
import { NotTextError } from "../../base/utf8.ts";
import { fitArguments } from "../../catalog/arguments.ts";
import { detailsOf, type Fetched, type ToolCall } from "../../extensions/codemode/calls/knowledge.ts";
import { bytesOnDisk, notText, REPLACEMENT } from "./encoding.ts";
import { findPath, resolvePath } from "./paths.ts";
import { fetchWhole, wholeValueOf } from "./plain.ts";
import { fetchText } from "./read.ts";

const pathOf = ({ tool, args, script }: ToolCall): string | undefined =>
  typeof args.path === "string" ? (tool.name === "write" ? resolvePath : findPath)(args.path, script.cwd) : undefined;

async function isOtherEncoding(path: string, call: ToolCall): Promise<boolean> {
  const bytes = await bytesOnDisk(path);
  if (bytes) return !isUtf8(bytes);
  return fetchText(call, String(call.args.path)).then(
    () => false,
    (error) => error instanceof NotTextError,
  );
}

/** Pi also takes one replacement beside `path`, or for `edits` one replacement or a list as JSON. It drops the rest. */
function refuseUndeclared({ tool, args }: ToolCall): void {
  const { properties } = isObject(tool.parameters) ? tool.parameters : {};
  if (!isObject(properties) || !isObject(properties.edits)) return;
  const { oldText, newText, ...rest } = args;
  const isPair = typeof oldText === "string" && typeof newText === "string";
  const given: JsonObject = isPair ? rest : args;
  fitArguments({ ...tool, preparesArguments: false }, given);

  const { items } = properties.edits;
  if (!isObject(items) || !isObject(items.properties) || items.additionalProperties) return;
  const declared = Object.keys(items.properties);
  const edits = [typeof args.edits === "string" ? tryParseJson(args.edits) : args.edits].flat().filter(isObject);
  const unknown = edits.flatMap(Object.keys).find((key) => !declared.includes(key));
  if (unknown) throw new TypeError(`edit has no argument edits[].${unknown}. Each has ${declared.join(" and ")}.`);
}

export async function fetchEdit(call: ToolCall): Promise<Fetched> {
  refuseUndeclared(call);
  const path = pathOf(call);
  if (path && (await isOtherEncoding(path, call))) throw notText(call);
  const outcome = await call.execute(call.args);
  const fetched = wholeValueOf(call.tool, outcome);
  const { diff } = detailsOf(outcome);
  if (typeof diff !== "string") return { ...fetched, facts: { path } };
  const marked = (sign: string) => diff.split("\n").filter((line) => line.startsWith(sign)).length;
  return { ...fetched, facts: { path, diff, lines: { added: marked("+"), removed: marked("-") } } };
}

export async function fetchWrite(call: ToolCall): Promise<Fetched> {
  const [path, { content }] = [pathOf(call), call.args];
  if (typeof content !== "string") return { ...(await fetchWhole(call)), facts: { path } };
  // Such content is the file itself, as a command printed it.
  if (path && content.includes(REPLACEMENT) && (await isOtherEncoding(path, call))) throw notText(call);
  return { ...(await fetchWhole(call)), facts: { path, bytes: Buffer.byteLength(content) } };
}
