// What the model is told of the servers. Some clients send it only the instructions and others only the tool's
// description, and either may be cut after about 2,000 characters, so each is fitted to that.
import { asSectionText } from "../../api/sections.ts";
import { count, listSome, oneLine } from "../../base/text.ts";
import { summaryOf } from "../../catalog/declarations.ts";
import { TOOL_NAME } from "../../extensions/codemode/prompt/texts.ts";

const MOST_CHARS = 2000;
const NOTE_CHARS = { least: 20, most: 200 };
const TELLING_TOOLS = 5;

export interface ServerEntry {
  name: string;
  /** For one whose tools are not known. */
  state?: string;
  description?: string;
  tools: string[];
}

interface Line {
  server: ServerEntry;
  note: string;
  namedTools: number;
}

function textOf({ server: { name, state, tools }, note, namedTools }: Line): string {
  const rest = namedTools < tools.length ? `, +${tools.length - namedTools}` : "";
  const named = namedTools > 0 ? ` [${tools.slice(0, namedTools).join(", ")}${rest}]` : "";
  return `${name}${state ? ` (${state})` : ""}${note && `: ${note}`}${named}`;
}

/** A line for each server within `chars`. Names come first, then notes with their share of the rest, then tools in turns. */
function fit(servers: ServerEntry[], chars: number, shareOfNotes: number): string {
  const lines = servers.map((server) => ({ server, note: "", namedTools: 0 }));
  const sizeOf = (line: Line) => textOf(line).length + 1;
  let room = chars - lines.reduce((sum, line) => sum + sizeOf(line), 0);
  if (room < 0) {
    const rest = (amount: number) => `and ${count(amount)} more, which api() lists`;
    room -= rest(lines.length).length;
    while (room < 0 && lines.length > 0) room += sizeOf(lines.pop() as Line);
    return [...lines.map(textOf), rest(servers.length - lines.length)].join("\n");
  }
  const change = (line: Line, changes: Partial<Line>): boolean => {
    const growth = sizeOf({ ...line, ...changes }) - sizeOf(line);
    if (growth > room) return false;
    room -= growth;
    Object.assign(line, changes);
    return true;
  };
  const described = lines.filter(({ server }) => server.description);
  const noteChars = Math.min(NOTE_CHARS.most, Math.floor((room * shareOfNotes) / described.length) - 2);
  for (const line of noteChars >= NOTE_CHARS.least ? described : [])
    change(line, { note: asSectionText(oneLine(summaryOf(line.server.description, noteChars))) });
  for (let growing = lines; growing.length > 0; ) {
    growing = growing.filter(
      (line) => line.namedTools < line.server.tools.length && change(line, { namedTools: line.namedTools + 1 }),
    );
  }
  return lines.map(textOf).join("\n");
}

function within(before: string, servers: ServerEntry[], after: string, shareOfNotes: number): string {
  return before + fit(servers, MOST_CHARS - before.length - after.length, shareOfNotes) + after;
}

/** `others` are the tools that belong to no server. */
export function describeTool(description: string, servers: ServerEntry[], others: string[]): string {
  if (servers.length === 0) return description;
  const before = `${description}\n<mcp_servers>\nCall tools.SERVER.TOOL(args). api("SERVER") declares a server's tools.\n`;
  return within(
    before,
    servers,
    `${others.length > 0 ? `\nAlso tools.${listSome(others, 3)}` : ""}\n</mcp_servers>`,
    0.5,
  );
}

/** A client reads them once, so they say nothing of a server's state. A few tools speak for one that has no description. */
export function instructionsFor(servers: ServerEntry[]): string | undefined {
  if (servers.length === 0) return undefined;
  const before = `The ${TOOL_NAME} tool reaches these MCP servers. Use it for whatever they offer.\n`;
  const entries = servers.map(({ name, description, tools }) => ({
    name,
    description: description ?? listSome(tools, TELLING_TOOLS),
    tools: [],
  }));
  return within(before, entries, "", 1);
}
