import assert from "node:assert/strict";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { it } from "node:test";
import { AGENT, ROOT, SERVER, succeed } from "../support/programs.js";
import { patternOf, stepsOf } from "../support/terminal.js";

const pagesIn = (folder) =>
  readdirSync(join(ROOT, folder))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `${folder}/${name}`);
const GUIDES = ["docs/tutorial.md", ...pagesIn("docs/guides")];
const PAGES = ["README.md", "CHANGELOG.md", ...pagesIn("docs"), ...pagesIn("docs/guides")];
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

it("the pages of commands and settings are what `make manual` writes", async () => {
  assert.equal(read("docs/clfleet-agent.md"), await succeed(AGENT, ["--markdown"]));
  assert.equal(read("docs/clfleet-server.md"), await succeed(SERVER, ["--markdown"]));
});

it("the changelog and the Helm chart have the programs' version", async () => {
  const version = (await succeed(AGENT, ["--version"])).trim().split(" ")[1];
  assert.equal(/^## (.*)/m.exec(read("CHANGELOG.md"))[1], version);
  assert.equal(/^version: (.*)/m.exec(read("deploy/helm/clfleet/Chart.yaml"))[1], version);
});

it("every block of commands in the tutorial and the guides is typed by a test or a rehearsal", () => {
  const followers = [
    ...["guides", "gate"].map((name) => `tests/e2e/${name}.test.js`),
    ...["checkout", "lab", "upgrade"].map((name) => `tests/rehearsal/${name}`),
  ].map(read);
  for (const page of GUIDES) {
    assert.deepEqual(new Set(read(page).match(/^```\w+/gm)), new Set(["```console"]), page);
    for (const { heading } of stepsOf(page))
      assert.ok(
        followers.some(
          (text) => text.includes(`follow("${page}")`) || (text.includes(page) && text.includes(heading)),
        ),
        `${page}: ${heading}`,
      );
  }
});

it("a page's output may differ from the real one in figures, dates, ids and wrapping, and in nothing else", () => {
  const shown = patternOf(
    "f0123abcd open since 2026-12-25:\n  -9.1% of 2595 GB/s ... found 0 problems in 2.4.0\n",
  );
  const real = "fffff0000 open since 2027-03-01: -12.0% of 98.5 GB/s, or so\nfound 0 problems in 2.4.0\n";
  assert.match(real, shown);
  for (const [word, other] of [
    ["open", "resolved"],
    ["0 problems", "2 problems"],
    ["0 problems", "10 problems"],
    ["2.4.0", "2.5.0"],
    ["2.4.0\n", "2.4.0\nerror\n"],
  ])
    assert.doesNotMatch(real.replace(word, other), shown);
  assert.doesNotMatch("warning\n", patternOf(""));
});
