/** What a script did wrong in calling the guest. The host words the error that the script then gets. */
export type Misuse =
  | { what: "notData"; owner: string; type: string; path: string; number?: number }
  | { what: "lacking"; owner: "RegExp" | "performance" | "crypto"; name: string }
  | { what: "tooDeep" | "storeTotal" }
  | { what: "storeValue"; hasKeep: boolean }
  | { what: "storedKey"; key: string }
  | { what: "key" | "delay" | "callback"; owner: string; given: string }
  | { what: "noPayload"; label: string; failed: boolean; start: string };
