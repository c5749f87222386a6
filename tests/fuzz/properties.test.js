// The fuzz targets on seeded mutations, and mutated runs against the real server.
import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { Random } from "../../demo/random.js";
import { built, ROOT, succeed } from "../support/programs.js";
import { Server, started } from "../support/server.js";

const inFolder = (folder) => readdirSync(join(ROOT, folder)).map((name) => join(ROOT, folder, name));
const SEEDS = {
  run: inFolder("tests/fuzz/seeds/run"),
  import: inFolder("tests/fuzz/seeds/import"),
  analysis: inFolder("tests/fuzz/seeds/analysis"),
  manifest: [...inFolder("examples"), ...inFolder("commands")].filter((path) => path.endsWith(".ini")),
};

for (const [target, seeds] of Object.entries(SEEDS)) {
  const inputs = target === "analysis" ? 60 : 10_000; // each of those goes through a database
  it(`the properties of tests/fuzz/${target}.c hold for ${inputs} seeded inputs, some taken and some refused`, async () => {
    const accepted = Number(await succeed(built(`sanitize/tests/seeded-${target}`), [inputs, ...seeds]));
    assert.ok(accepted > inputs / 50 && accepted < inputs, `${accepted} were taken`);
  });
}

it("a run with any value in any place is refused as bad, or stored so that it verifies and can be read", async (t) => {
  const ODD = [
    null,
    true,
    -1,
    0,
    -0,
    1.5,
    2 ** 31,
    1e308,
    5e-324,
    "",
    " ",
    "\0",
    "\ud800",
    "é\n'\"\\",
    "x".repeat(300),
    "ok",
    [],
    [1],
    {},
    { a: "\0" },
  ];
  const places = (node) =>
    Object.entries(node).flatMap(([key, value]) => [
      [node, key],
      ...(value && typeof value === "object" && key !== "samples" ? places(value) : []),
    ]);
  const random = new Random(7);
  const pick = (items) => items[Math.floor(random.uniform(0, items.length))];
  const server = await started(t, new Server());
  const host = await server.newHost();
  let stored = 0;
  for (let i = 0; i < 600; i++) {
    const run = { ...JSON.parse(readFileSync(join(ROOT, "tests/fuzz/seeds/run/run"))), id: randomUUID() };
    run.device.uid = `gpu${i}`;
    const [node, key] = pick(places(run));
    node[key] = pick(ODD);
    const { status, text } = await host.post(run);
    assert.ok([201, 400, 422].includes(status), `${JSON.stringify(run)}: ${text}`);
    stored += status === 201;
  }
  assert.ok(stored > 50);
  await server.succeed("analyse");
  assert.match(await server.succeed("verify"), new RegExp(`Checked ${stored} signed runs: 0 problems`));
  for (const path of [
    "/metrics",
    "/api/v1/latest",
    "/api/v1/standings",
    "/api/v1/measurements.csv",
    `/api/v1/days?host=${host.name}`,
  ])
    assert.equal((await server.read(path)).status, 200, path);
});
