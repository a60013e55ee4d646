import manifest from "../../package.json" with { type: "json" };

export const PRODUCT: { name: string; version: string } = { name: manifest.name, version: manifest.version };
