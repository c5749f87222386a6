import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { it } from "node:test";
import { ROOT } from "../support/programs.js";

const PAGES = ["README.md", ...readdirSync(join(ROOT, "docs")).map((name) => `docs/${name}`)].filter((path) =>
  path.endsWith(".md"),
);
const read = (path) => readFileSync(join(ROOT, path), "utf8");
const anchors = (path) =>
  read(path)
    .match(/(?<=^#+ ).*/gm)
    .map((heading) =>
      heading
        .toLowerCase()
        .replaceAll(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );

it("every link in the manual leads somewhere, and the README links to every page", () => {
  for (const page of PAGES) {
    assert.ok(page === "README.md" || read("README.md").includes(`(${page})`), page);
    for (const [link, file, anchor] of read(page).matchAll(/\]\((?!http)([^)#]*)(?:#([^)]*))?\)/g)) {
      const target = file ? join(dirname(page), file) : page;
      assert.ok(
        existsSync(join(ROOT, target)) && (!anchor || anchors(target).includes(anchor)),
        `${page}: ${link}`,
      );
    }
  }
});
