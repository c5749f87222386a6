// Findings from agents' runs, as the API and the commands give them, and an admin's choices.
import assert from "node:assert/strict";
import { after, before, describe, it } from "node:test";
import { dayTime } from "../support/fleet.js";
import { findingsOf, importRows, outline, records, simulateHistory } from "../support/history.js";
import { assertExit, until } from "../support/programs.js";
import { assertError, bearer, failedResult, Server, simulatedResult } from "../support/server.js";

describe("findings", () => {
  const server = new Server();
  before(() => server.start());
  after(() => server.stop());

  const post = async (path, body, scope = "admin") =>
    server.request("POST", `/api/v1/${path}`, bearer(await server.token(scope)), body);
  const statesOf = async (model) => (await findingsOf(server, model)).map(({ state }) => state);

  /** Gives a function that adds a run of one device, a minute after the last. */
  async function reporter(model) {
    const host = await server.newHost(`${model}-0`);
    let time = Date.now() - 3_600_000;
    return (changes) =>
      host.report({ started_at: new Date((time += 60_000)).toISOString(), device: { model }, ...changes });
  }
  async function settled(model) {
    await server.succeed("findings");
    return findingsOf(server, model);
  }

  /** The first device loses a fifth on day 15, and as much again on day 35. */
  async function slowed(model, days = 25) {
    const factor = (day) => (day < 15 ? 1 : day < 35 ? 0.8 : 0.6);
    await importRows(
      server,
      simulateHistory(model, { days }, (host, device, day) => ({
        "memory.read": host + device ? 1 : factor(day),
      })),
    );
    return (await findingsOf(server, model))[0];
  }

  it("a wrong result opens a failure with no command, and a good run resolves it", async () => {
    const report = await reporter("failing");
    const bad = await report({ results: [failedResult({ reason: "element 7 is wrong" })] });
    const finding = await until(async () => (await findingsOf(server, "failing"))[0]);
    assert.deepEqual([finding.kind, finding.state, finding.run], ["failure", "open", bad.id]);
    assert.match(finding.evidence, /element 7 is wrong/);
    await report();
    assert.deepEqual(
      (await settled("failing")).map(({ id, state }) => [id, state]),
      [[finding.id, "resolved"]],
    );
    assert.deepEqual(await server.items("/api/v1/findings?model=failing"), []);
    assertError(await post(`findings/${finding.id}/accept`), 409, "conflict", /already resolved/);
  });

  it("one timeout is suspected and two are open; unsupported is no fault", async () => {
    const report = await reporter("hanging");
    const results = [
      failedResult({ status: "timeout" }),
      failedResult({ metric: "compute.fp16", status: "unsupported" }),
    ];
    await report({ results });
    assert.deepEqual(outline(await settled("hanging")), ["suspected failure 0/gpu0"]);
    await report({ results });
    assert.deepEqual(
      (await settled("hanging")).map(({ state, signal_count }) => [state, signal_count]),
      [["open", 1]],
    );
  });

  it("health readings are findings, and name what changed with a regression", async () => {
    const report = await reporter("ailing");
    const health = {
      ecc_uncorrected: 0,
      pcie_width: 16,
      pcie_max_width: 16,
      temperature_c: 60,
      throttle: [],
    };
    for (let i = 0; i < 6; i++) await report({ health });
    const worse = { ...health, ecc_uncorrected: 2, pcie_width: 8, temperature_c: 88, throttle: ["thermal"] };
    for (let i = 0; i < 3; i++) await report({ health: worse, results: [simulatedResult({ value: 3000 })] });
    const findings = await settled("ailing");
    assert.deepEqual(findings.map(({ signals }) => signals.map(({ shape }) => shape).join()).sort(), [
      "ecc",
      "link",
      "step,throttle",
    ]);
    const { evidence } = findings.find(({ kind }) => kind === "regression");
    for (const change of [
      /pcie_width went from 16 to 8/,
      /temperature_c went from 60 to 88/,
      /throttle went from none to thermal/,
    ])
      assert.match(evidence, change);
    for (let i = 0; i < 3; i++) await report({ health });
    assert.deepEqual(
      (await settled("ailing")).map(({ state }) => state),
      Array(3).fill("resolved"),
    );
  });

  it("odd health readings and extreme values neither refuse a run nor stop analysis", async () => {
    const report = await reporter("odd");
    const healths = [
      "fine",
      [1],
      { note: "a\0b" },
      { ecc_uncorrected: { a: 1 }, pcie_width: "x", throttle: 3 },
      null,
      {},
    ];
    for (const [i, value] of [0, 1e308, 5e-324, 1, 0, 1e-300].entries())
      await report({ health: healths[i], results: [simulatedResult({ value, spread: value })] });
    assert.ok((await settled("odd")).every(({ kind }) => kind !== "health"));
    assert.equal((await server.items("/api/v1/variance?model=odd")).length, 1);
  });

  it("a new method starts a new history", async () => {
    const report = await reporter("upgraded");
    for (let i = 0; i < 12; i++)
      await report({ results: [simulatedResult(i < 6 ? {} : { method: 2, value: 100 })] });
    assert.deepEqual(await settled("upgraded"), []);
  });

  it("a host whose agent stops is silent", async () => {
    const host = await server.newHost("stopped-0");
    for (let days = 12; days > 4; days--)
      await host.report({
        started_at: new Date(Date.now() - days * 86_400_000).toISOString(),
        device: { model: "stopped" },
      });
    await (
      await reporter("running")
    )();
    assert.deepEqual(outline(await settled("stopped")), ["open silent 0/gpu0"]);
    assert.match(await server.succeed("retire", "--host", "stopped-0"), /stopped-0 gpu0 .* is retired/);
    assert.deepEqual(await findingsOf(server, "stopped"), []);
  });

  it("an acknowledgement and its note survive more runs and a whole re-analysis", async () => {
    const { id } = await slowed("known");
    const note = `riser "ordered"; <b>'\n`;
    const { status, json } = await post(`findings/${id}/acknowledge`, JSON.stringify({ note }));
    assert.deepEqual([status, json.state, json.note], [200, "acknowledged", note]);
    await slowed("known", 32);
    await server.succeed("analyse");
    assert.deepEqual(
      (await findingsOf(server, "known")).map((each) => [each.id, each.state, each.note]),
      [[id, "acknowledged", note]],
    );
    await server.succeed("reopen", id);
    assert.deepEqual(await statesOf("known"), ["open"]);
  });

  it("an accepted level is the new normal, and a further fall is news", async () => {
    const { id } = await slowed("capped");
    await server.succeed("accept", id, "--note", "power cap");
    assert.deepEqual(await server.items("/api/v1/findings?model=capped"), []);
    await slowed("capped", 40);
    assert.deepEqual(await statesOf("capped"), ["open", "accepted"]);
  });

  it("an excluded run and a retired device are left out until that is taken back", async () => {
    const { run, signals } = await slowed("spoilt", 16);
    assert.equal((await post(`runs/${run}/exclude`)).status, 200);
    await slowed("spoilt", 16);
    await server.succeed("analyse");
    assert.deepEqual(await statesOf("spoilt"), []);
    const [latest] = await server.items("/api/v1/runs?host=spoilt-0&device=gpu0&limit=1");
    assert.deepEqual(
      [latest.id, latest.signed, latest.context, !latest.excluded_at],
      [run, false, { kernel: "6.1" }, false],
    );
    await server.succeed("exclude", run, "--undo");
    assert.deepEqual(await statesOf("spoilt"), ["suspected"]);

    await post(`devices/${signals[0].device_id}/retire`);
    await slowed("spoilt");
    assert.deepEqual(await statesOf("spoilt"), []);
    assert.equal((await server.items("/api/v1/cohorts?model=spoilt"))[0].devices, 11);
    await post(`devices/${signals[0].device_id}/restore`);
    assert.deepEqual(await statesOf("spoilt"), ["open"]);
  });

  it("choices need an admin, and from a cookie a header that other sites cannot send", async () => {
    const { id } = await slowed("guarded");
    const path = `/api/v1/findings/${id}/accept`;
    assertError(await server.request("POST", path), 401, "bad_token", /admin/);
    assertError(await post(`findings/${id}/accept`, "", "read"), 403, "wrong_scope", /admin/);
    const { headers } = await post("sign-in");
    const Cookie = headers["set-cookie"][0].split(";")[0];
    assertError(await server.request("POST", path, { Cookie }), 401, "bad_token", /admin/);
    assert.deepEqual(await statesOf("guarded"), ["open"]);
    assert.equal(
      (await server.request("POST", path, { Cookie, "Clfleet-Intent": "1" })).json.state,
      "accepted",
    );
  });

  it("wrong ids, bodies and filters are named", async () => {
    for (const path of [
      "findings/f0/accept",
      "findings/%FF/accept",
      "runs/7/exclude",
      "devices/x/retire",
      "devices/999999/retire",
    ])
      assertError(await post(path), 404, "not_found", /there is no/);
    assertError(await post("findings/f0/accept", "{"), 400, "bad_json", /not JSON/);
    assertError(await post("findings/f0/accept", '{"note":3}'), 422, "bad_document", /note/);
    assertError(await server.read("/api/v1/findings/f0"), 404, "not_found", /f0/);
    assertError(
      await server.read("/api/v1/findings.csv?state=opne"),
      400,
      "bad_parameter",
      /state.*suspected/,
    );
    assertExit(await server.command("findings", "--kind", "slow"), 2, /--kind: must be.*outlier/);
    assertExit(await server.command("findings", "f0"), 1, /no finding f0/);
    assertExit(await server.command("accept"), 2, /needs ID/);
    assertExit(await server.command("retire"), 2, /needs --host/);
  });

  it("findings.csv and the command give what the API does", async () => {
    const { id, title, signals } = await slowed("listed");
    const { text } = await server.read("/api/v1/findings.csv?state=all&model=listed");
    const [row] = records(text);
    assert.deepEqual(row, {
      id,
      kind: "regression",
      state: "open",
      host: "listed-0",
      device: "gpu0",
      model: "listed",
      metric: "memory.read",
      change: `${+signals[0].change.toFixed(5)}`,
      since: dayTime(15).replace(".000", ""),
      driver_from: "",
      driver_to: "",
    });
    assert.equal(await server.succeed("findings", "--csv", "--model", "listed"), text);
    assert.deepEqual(JSON.parse(await server.succeed("findings", id, "--json")).items, [
      (await server.read(`/api/v1/findings/${id}`)).json,
    ]);
    assert.ok(
      (await server.succeed("findings", "--host", "listed-0")).includes(
        `${id}  open regression since 2025-01-16\n  ${title}\n`,
      ),
    );
  });

  it("pages of findings leave none out", async () => {
    await slowed("paged");
    await slowed("paged2");
    const first = (await server.read("/api/v1/findings?state=all&kind=regression&limit=1")).json;
    const rest = await server.items(`/api/v1/findings?state=all&kind=regression&cursor=${first.next}`);
    assert.deepEqual(
      [...first.items, ...rest],
      await server.items("/api/v1/findings?state=all&kind=regression"),
    );
    const [brief] = await server.items("/api/v1/findings?state=all&kind=regression&limit=1&form=brief");
    assert.deepEqual(
      [brief.id, brief.title, brief.evidence],
      [first.items[0].id, first.items[0].title, undefined],
    );
  });
});
