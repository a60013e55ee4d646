// A server's last listing on disk, which lets it stay unstarted until it is called.
import { isObject } from "../../base/json.ts";
import { DAY_MS, nameFor, OwnFiles } from "../../base/own-files.ts";
import { programFiles } from "./identity.ts";
import type { Listing } from "./listing.ts";
import type { HttpConfig, StdioConfig } from "./server-config.ts";

const KIND = { name: "catalogs", version: 1, bounds: { bytes: 256 * 2 ** 20, ageMs: 30 * DAY_MS } };

const isListOfNamed = (list: unknown): boolean =>
  Array.isArray(list) && list.every((item) => isObject(item) && typeof item.name === "string");

export class KeptListing {
  readonly #files = new OwnFiles<Listing>(KIND);
  readonly #name: string;

  /** Other settings, another account or an edited program may mean other tools. */
  constructor(config: StdioConfig | HttpConfig, identity: string) {
    const settings = "url" in config ? [config.name, config.headers] : [config.env, programFiles(config)];
    this.#name = nameFor(identity, config.protocol, settings);
  }

  read(): Listing | undefined {
    const kept = this.#files.read(this.#name);
    // A server with no tools would never be called, and so never be seen to have some.
    return isListOfNamed(kept?.tools) && isListOfNamed(kept?.prompts) && kept?.tools.length ? kept : undefined;
  }

  write(listing: Listing): void {
    try {
      this.#files.write(this.#name, listing);
    } catch {
      // It is then started to be listed, as it was this time.
    }
  }
}
