// Without a shell: gets the rows for a glob such as `*.ts` from narrower ones, `a*.ts`, `b*.ts` and `[!ab]*.ts`.
import { lacksRows, type Page } from "./page.ts";

const MOST_CALLS = 1000;
const STARRED = /^(.*\/)?\*([^/*][^/]*)?$/;
/** Characters that mean themselves in every glob, and are one byte long. */
const PLAIN = /^[\w.-]$/;

export interface Splitting {
  pageFor(glob: string): Promise<Page>;
  /** The file name in a row, as the glob would match it. */
  nameIn(row: string): string;
  /** For a page that is cut though its glob names a single file name. */
  unsplit?(page: Page): Promise<string[]>;
}

export async function bySplitting(glob: string, { pageFor, nameIn, unsplit }: Splitting): Promise<string[]> {
  const [isStarred, head = "", tail = ""] = STARRED.exec(glob.replace(/(^|\/)\*\*$/, "$1**/*")) ?? [];
  const rows = new Set<string>();
  let calls = 0;

  /** Keeps a page's rows, or gives it back when it is cut. */
  async function take(narrower: string): Promise<Page | undefined> {
    if (++calls > MOST_CALLS) throw new Error("it would take too many calls");
    const page = await pageFor(narrower);
    if (lacksRows(page)) return page;
    for (const row of page.rows) rows.add(row);
    return undefined;
  }

  async function takeAll(narrowest: string): Promise<void> {
    const page = await take(narrowest);
    if (page && !unsplit) throw new Error("the pattern cannot be split further");
    for (const row of page && unsplit ? await unsplit(page) : []) rows.add(row);
  }

  /** The names that have `start`, and then none of `done`. */
  async function gather(start: string, done: string[]): Promise<void> {
    // A dash comes last in a class. Where the glob spans folders, a class would match a slash.
    const inClass = `${head && "/"}${done.filter((each) => each !== "-").join("")}${done.includes("-") ? "-" : ""}`;
    const page = await take(`${head}${start}${done.length > 0 ? `[!${inClass}]` : ""}*${tail}`);
    if (!page) return;
    // Any character will do to go on with, when every name in the page ends here.
    const seen = new Set([...page.rows.map((row) => nameIn(row).charAt(start.length)), "_"]);
    const next = [...seen].filter((each) => PLAIN.test(each) && !done.includes(each));
    if (next.length === 0) throw new Error("the pattern cannot be split further");
    if (done.length === 0 && start + tail !== "") await takeAll(head + start + tail);
    for (const each of next) await gather(start + each, []);
    await gather(start, [...done, ...next]);
  }

  await (isStarred ? gather("", []) : takeAll(glob));
  return [...rows];
}
