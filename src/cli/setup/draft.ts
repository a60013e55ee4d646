// A file as it will be. Each edit is made to the text and to the value apart, and nothing is saved unless they agree.
import { existsSync, readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { isObject, type JsonObject } from "../../base/json.ts";
import { ConfigDocument, isToml, objectAt, type Path, valueAt } from "../../core/config/document.ts";
import { readTextFile, UsageError } from "../../core/config/text-file.ts";
import type { Editor, Piece } from "./editor.ts";
import { jsonEditor } from "./json-editor.ts";
import { tomlEditor } from "./toml-editor.ts";

const BOM = "\uFEFF";

/** Without what is empty, since an empty list of servers and no list say the same. */
function pruned(value: unknown): unknown {
  if (Array.isArray(value)) return value.length ? value.map(pruned) : undefined;
  if (!isObject(value) || value instanceof Date) return value ?? undefined;
  const entries = Object.entries(value).map(([key, item]) => [key, pruned(item)]);
  const kept = entries.filter(([, item]) => item !== undefined);
  return kept.length ? Object.fromEntries(kept) : undefined;
}

export const saysTheSame = (a: unknown, b: unknown): boolean => isDeepStrictEqual(pruned(a), pruned(b));

export class Draft {
  readonly file: string;
  /** What is on the disk, if anything is. */
  readonly before: Buffer | undefined;
  readonly document: ConfigDocument;
  readonly root: JsonObject;
  readonly #editor: Editor;
  #text: string;
  #isChanged = false;

  /** `start` is the text of a file that is not there yet. */
  constructor(file: string, start = "") {
    this.file = file;
    this.#text = existsSync(file) ? readTextFile(file) : start;
    this.before = existsSync(file) ? readFileSync(file) : undefined;
    this.document = new ConfigDocument(file, this.#text);
    if (!isObject(this.document.root)) throw new UsageError(this.document.say([], "must hold an object"));
    this.root = structuredClone(this.document.root);
    this.#editor = isToml(file) ? tomlEditor : jsonEditor;
  }

  get isChanged(): boolean {
    return this.#isChanged;
  }

  get(path: Path): unknown {
    return valueAt(this.root, ...path);
  }

  take(path: Path): Piece {
    const piece = { value: this.get(path), text: this.#editor.textAt(this.#text, path) };
    this.#edit(this.#editor.remove(this.#text, path));
    delete objectAt(this.root, ...path.slice(0, -1))[`${path.at(-1)}`];
    return piece;
  }

  put(path: Path, piece: Piece): void {
    const holder = this.#holderOf(path);
    if (this.get(path) !== undefined) this.take(path);
    this.#edit(this.#editor.add(this.#text, path, piece));
    holder[`${path.at(-1)}`] = piece.value;
  }

  addWord(path: Path, word: string): void {
    const list = this.get(path) ?? [];
    if (!Array.isArray(list)) throw new UsageError(this.document.say(path, "must be a list"));
    if (list.includes(word)) return;
    this.#holderOf(path)[`${path.at(-1)}`] = [...list, word];
    this.#edit(this.#editor.add(this.#text, [...path, list.length], { value: word }));
  }

  removeWord(path: Path, word: string): void {
    const list = this.get(path);
    const index = Array.isArray(list) ? list.indexOf(word) : -1;
    if (!Array.isArray(list) || index < 0) return;
    list.splice(index, 1);
    this.#edit(this.#editor.remove(this.#text, [...path, index]));
  }

  /** The new content. Throws if reading it back gives anything but the intended value. */
  bytes(): Buffer {
    if (!saysTheSame(new ConfigDocument(this.file, this.#text).root, this.root))
      throw new Error(`${this.file} cannot be edited safely. Look for a key that it has twice`);
    return Buffer.from((this.before?.toString("utf8", 0, 3) === BOM ? BOM : "") + this.#text);
  }

  #edit(text: string): void {
    this.#text = text;
    this.#isChanged = true;
  }

  /** The object that `path` ends in, made if need be. */
  #holderOf(path: Path): JsonObject {
    return path.slice(0, -1).reduce<JsonObject>((holder, key, index) => {
      if (holder[key] === null) this.take(path.slice(0, index + 1));
      holder[key] ??= {};
      const inner = holder[key];
      if (!isObject(inner)) throw new UsageError(this.document.say(path.slice(0, index + 1), "must be an object"));
      return inner;
    }, this.root);
  }
}

/** The drafts of one change, in the order in which they were opened. */
export class Drafts {
  readonly #byFile = new Map<string, Draft>();

  open(file: string, start?: string): Draft {
    const draft = this.#byFile.get(file) ?? new Draft(file, start);
    this.#byFile.set(file, draft);
    return draft;
  }

  get changed(): Draft[] {
    return [...this.#byFile.values()].filter(({ isChanged }) => isChanged);
  }
}
