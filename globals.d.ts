// The globals of a codemode script, for editors. Start a script with:
//   /// <reference types="codemode-engine/globals" />

declare namespace Codemode {
  interface ImageBlock {
    type: "image";
    data: string;
    mimeType: string;
  }

  // biome-ignore lint/suspicious/noExplicitAny: only the running host knows a tool's result, and scripts cannot cast.
  type Data = any;

  interface McpResult {
    content: { type: string; text: string; [field: string]: Data }[];
    structuredContent?: Data;
    isError?: boolean;
    /** The structured content, or else the JSON in the text. */
    json(): Data;
    /** Other fields read through to `json()`. */
    [field: string]: Data;
  }

  /** A tool, or a group of them such as `tools.github`. */
  interface Tool {
    (args?: object): Promise<McpResult>;
    [name: string]: Tool;
  }

  /** Each gives a row on each line, or `""`. */
  type Listing<Args> = (args: Args & { path?: string; limit?: number }) => Promise<string>;

  /** The tools of `codemode run`. Add those of your own servers by declaring this interface again. */
  interface Tools {
    /** The whole file, or `limit` lines from line `offset`. An image file gives a block for `image()`. */
    read(args: { path: string; offset?: number; limit?: number }): Promise<string>;
    /** Only with `--write`. */
    write(args: { path: string; content: string }): Promise<string>;
    ls: Listing<object>;
    find: Listing<{ pattern: string }>;
    grep: Listing<{ pattern: string; glob?: string; ignoreCase?: boolean; literal?: boolean; context?: number }>;
  }

  interface ToolEntry {
    name: string;
    description: string;
    namespace: string;
  }

  interface SearchOptions {
    limit?: number;
    namespace?: string;
  }
}

/** Every call must be awaited. It rejects when the tool fails or is refused. */
declare const tools: Codemode.Tools & Record<string, Codemode.Tool>;
declare const ALL_TOOLS: Codemode.ToolEntry[];
/** In `codemode run`: each `--arg NAME=VALUE`, and the contents of `--input` as `text`. */
declare const input: Record<string, string | undefined>;

/** Prints each value: a string as it is, and anything else as JSON. */
declare function text(...values: unknown[]): void;
/** Shows a PNG, JPEG, GIF or WebP, given as a block or a base64 `data:` URL. */
declare function image(source: Codemode.ImageBlock | string): void;
/** Ends the script, and cancels the calls that are still running. `code`, 0 to 255, is the command's exit code. */
declare function exit(code?: number | string | Error): never;
declare function sleep(ms: number): Promise<void>;

/** Keeps JSON for later scripts of the session, if this one succeeds. `undefined` deletes the key. */
declare function store(key: string, value: unknown): void;
/** Keeps JSON that is too large for the store, even if the script fails. `undefined` deletes the key. */
declare function keep(key: string, value: unknown): void;
/** What `store` or `keep` holds under the key. */
declare function load(key: string): Codemode.Data;

declare function searchTools(query: string, options?: Codemode.SearchOptions): Promise<Codemode.ToolEntry[]>;
/** The tool's whole declaration. */
declare function describeTool(name: string): Promise<string | undefined>;
declare function describeNamespace(
  name: string,
): Promise<{ name: string; description?: string; instructions?: string; tools: string[] } | undefined>;
/** Declarations for tool names, namespaces or a query. With no argument, the namespaces. */
declare function api(
  ...requests: (string | string[] | ({ query: string } & Codemode.SearchOptions))[]
): Promise<string>;
