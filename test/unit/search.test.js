import { expect, test } from "vitest";
import { Catalog } from "../../src/catalog/catalog.ts";

const tools = Object.entries({
  mcp__forge__listPullRequests: "Lists the open ones.",
  mcp__forge__list_pull_request_reviews: "Reviews of a pull request.",
  mcp__forge__delete_repository: "Deletes it for good.",
  mcp__web__take_screenshot: "Captures the page.",
  mcp__web__browse: "Opens a page, as a pull request reviewer would.",
  mcp__crm__a: "搜索客户记录",
  mcp__crm__b: "Crée une réservation",
  mcp__crm__c: "Найти клиента",
  mcp__crm__constructor: "__proto__ toString",
}).map(([name, description]) => ({ name, description, namespace: { name: name.split("__", 2).join("__") } }));

test.each([
  ["open pull requests", "listPullRequests"],
  ["reviewing pull requests", "list_pull_request_reviews"],
  ["remove repo", "delete_repository"],
  ["screen shot", "take_screenshot"],
  ["screensh", "take_screenshot"],
  ["mcp__web__browse", "browse"],
  ["客户", "a"],
  ["RESERVATION", "b"],
  ["клиент", "c"],
  ["constructor", "constructor"],
])("%j finds %s first", async (query, name) => {
  expect((await new Catalog(tools).search(query))[0].name.split("__").at(-1)).toBe(name);
});

test("a catalog of one tool, or none, can be searched", async () => {
  expect(await new Catalog(tools.slice(0, 1)).search("pull")).toHaveLength(1);
  expect(await new Catalog([]).search("pull")).toEqual([]);
});
