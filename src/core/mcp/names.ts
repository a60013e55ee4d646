import { hash } from "node:crypto";

/** A server's or a tool's name as part of an identifier. Letters of every script stay. */
export const safeName = (name: string): string => name.replace(/\P{ID_Continue}/gu, "_");

/** Names that would collide each get a suffix, so that none can take another's place or grant. */
export const withSuffix = (name: string, original: string): string => `${name}_${hash("sha256", original).slice(0, 8)}`;
