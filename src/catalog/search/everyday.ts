// Words that come up in any talk about code, and so say little about which tool a person wants.
// A catalog cannot tell this by itself: among four tools, every word is rare.
import { stemOf } from "./terms.ts";

const EVERYDAY = `
  add remove delete create make write read get set put use run try fix change update edit replace rename move copy keep
  fetch find look see show list check give tell explain describe summarize convert generate implement extract split merge
  handle support allow start stop open close load save send return call pass fail break work go let think know mean
  improve simplify refactor clean tidy rewrite revert undo review debug validate verify parse format print sort filter
  install upgrade import export build compile lint test switch turn apply continue
  code file folder directory line function method class module package library component helper type interface variable
  constant value name string number array object field key property argument parameter option flag input output result
  error exception bug warning message comment log config setting script command project app program source path
  data text content item element state case loop condition logic pattern structure style feature version example
  request response endpoint api client server user page form button event hook schema model template index token cache
  memory time date size limit default step task problem way thing part
  all each every one two three first last next new old other same different only just more less most very too again still
  now here not no yes ok thanks why because after before between out up down over under instead without like sure
  good better bad wrong right simple small large big long short slow fast empty missing current main whole everything`;

let stems: Set<string> | undefined;

export function isEveryday(word: string): boolean {
  stems ??= new Set(EVERYDAY.trim().split(/\s+/).map(stemOf));
  return stems.has(stemOf(word)) || /^\d+$|^[a-z]$/.test(word);
}
