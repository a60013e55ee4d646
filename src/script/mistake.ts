/** Something wrong in a script, found before it runs. `offset` is its place in the script's text. */
export interface MistakeInfo {
  name: "SyntaxError" | "ReferenceError" | "TypeError";
  message: string;
  offset: number;
}

export class Mistake extends Error implements MistakeInfo {
  override readonly name: MistakeInfo["name"];
  readonly offset: number;

  constructor(name: MistakeInfo["name"], message: string, offset: number) {
    super(message);
    this.name = name;
    this.offset = offset;
  }
}
