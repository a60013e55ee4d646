// What the prompt's sections have in common.

/** The descriptions in a list of namespaces share this, so that hundreds of servers do not flood the prompt. */
const ALL_NOTE_CHARS = 3000;

/** The length of each description in such a list, or 0 where they would be too short to say anything. */
export function noteCharsFor(entries: number): number {
  const chars = Math.min(200, Math.floor(ALL_NOTE_CHARS / entries));
  return chars >= 20 ? chars : 0;
}

/** Keeps a stranger's text from closing the section that it stands in, or opening one of ours. */
export const asSectionText = (text: string): string => text.replace(/<(?=\s*\/|\s*(codemode|mcp_servers)\b)/gi, "<\\");
