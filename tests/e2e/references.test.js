// Pinned references, from the command line.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { assertNear, findingsOf, importRows, outline, saved, simulateHistory } from "../support/history.js";
import { assertExit } from "../support/programs.js";
import { Server } from "../support/server.js";

describe("references", () => {
  const server = new Server();
  before(() => server.start());
  after(() => server.stop());

  /** Every host but the first reads 900 where that one reads `first`. */
  const deliver = (model, first) =>
    importRows(
      server,
      simulateHistory(model, { hosts: 9, days: 4 }, (host) => ({ "memory.read": host ? 0.9 : first })),
    );
  const pin = (model, ...args) => server.command("reference", "set", "--model", model, ...args);
  const outlineOf = async (model) => outline(await findingsOf(server, model));

  it("a host or a label that is known to be good shows a delivery that is slow throughout, until it is removed", async () => {
    await deliver("H", 1);
    await server.newHost("H-0", { state: "golden" });
    assert.deepEqual(await outlineOf("H"), []);
    for (const args of [
      ["--host", "H-0"],
      ["--label", "state=golden"],
    ]) {
      assertExit(await pin("H", ...args), 0, /^$/);
      const findings = await findingsOf(server, "H");
      assert.deepEqual(outline(findings), ["open outlier x16"]);
      assert.match(findings[0].title, /slower than the reference/);
      assertNear(findings[0].signals[0].reference, 1000, 5);
    }
    assert.match(await server.succeed("reference", "list"), /^H +- +state=golden +- +- +1 /m);
    assert.equal((await server.items("/api/v1/standings?host=H-3"))[0].standing, "slow");
    await server.succeed("reference", "remove", "--model", "H");
    assert.deepEqual([await outlineOf("H"), await server.items("/api/v1/references")], [[], []]);
    assert.match(
      await server.succeed("audit"),
      /set reference[^]*remove reference|remove reference[^]*set reference/,
    );
  });

  it("a file's values may come before the devices, as a spreadsheet saves them, and with a tolerance", async () => {
    const file = saved("\ufeffAcceptance\r\nUnit;Metric;Value\r\nGB/s;memory.read;1.000,0\r\n");
    assertExit(await pin("F", "--file", file), 0, /no device has the model 'F' yet/);
    await deliver("F", 0.9);
    assert.deepEqual(await outlineOf("F"), ["open outlier x18"]);
    await pin("F", "--file", file, "--tolerance", "15%");
    assert.deepEqual(await outlineOf("F"), []);
    await pin("F", "--file", file, "--tolerance", "7.5");
    assert.deepEqual(await outlineOf("F"), ["open outlier x18"]);
  });

  it("exported measurements serve as the file, and one choice accepts all that it finds", async () => {
    await deliver("E", 1);
    assertExit(
      await pin("E", "--file", saved((await server.read("/api/v1/measurements.csv?host=E-0")).text)),
      0,
      /^$/,
    );
    await server.succeed("accept", (await findingsOf(server, "E"))[0].id);
    await server.succeed("analyse");
    assert.deepEqual(await outlineOf("E"), ["accepted outlier x16"]);
  });

  it("one that would judge nothing is refused with its cause", async () => {
    await deliver("R", 1);
    const file = (rows) => ["--file", saved(`metric,value,unit\n${rows}\n`)];
    for (const [args, code, message] of [
      [[], 2, /one of --host, --label and --file/],
      [["--host", "R-0", "--label", "a=b"], 2, /one of --host/],
      [["--host", "nobody"], 1, /no host with that name/],
      [["--label", "a=b"], 1, /no host with that label/],
      [["--host", "R-0", "--tolerance", "0.05"], 2, /percentage/],
      [file("memory.read,1,TB/s"), 1, /memory.read is in TB\/s, but R is measured in GB\/s/],
      [file("memory.raed,1000,GB/s"), 1, /none of its metrics/],
      [file("memory.read,fast,GB/s"), 2, /line 2: value/],
      [file("memory.read,0,GB/s"), 2, /line 2: value: must be above 0/],
      [["--file", saved("hello")], 2, /header metric,value,unit/],
    ])
      assertExit(await pin("R", ...args), code, message);
    assertExit(await pin("r", "--host", "R-0"), 1, /no device has the model 'r'; the models are: .*R/);
    assertExit(await server.command("reference", "remove", "--model", "R"), 1, /has no reference/);
  });
});
