// /metrics and the SQL views, and that what an agent sends stays text wherever it goes.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, it } from "node:test";
import { importRows, saved, simulateHistory } from "../support/history.js";
import { assertExit, ROOT, run, succeed, until } from "../support/programs.js";
import { webhookReceiver } from "../support/relay.js";
import { CITUS, failedResult, Server, simulatedResult, started } from "../support/server.js";

const server = new Server();
before(async () => {
  await server.start();
  await importRows(
    server,
    simulateHistory("M", { metrics: ["memory.read", "custom.mine"] }, (host, device) => ({
      "memory.read": host + device ? 1 : 0.5,
    })),
  );
});
after(() => server.stop());

async function scrape(from = server, query = "") {
  const { text, headers } = await from.read(`/metrics${query}`);
  assert.match(headers["content-type"], /^text\/plain; version=0.0.4/);
  await succeed("sh", ["-c", 'promtool check metrics <"$0"', saved(text)]);
  const samples = text.split("\n").filter((line) => line && !line.startsWith("#"));
  assert.equal(new Set(samples.map((line) => line.replace(/ \S+$/, ""))).size, samples.length);
  return samples;
}

const having = (samples, ...parts) => samples.filter((line) => parts.every((part) => line.includes(part)));

it("/metrics needs read access, and gives the server's health, the findings and the headline values", async () => {
  assert.equal((await server.request("GET", "/metrics")).status, 401);
  const samples = await scrape();
  const [{ value }] = await server.items("/api/v1/latest?host=M-1&device=gpu0&metric=memory.read");
  for (const line of [
    'clfleet_http_requests_total{method="GET",route="/metrics",status="401"} 1',
    "clfleet_analysis_waiting_devices 0",
    'clfleet_findings{kind="outlier",state="open"} 1',
    'clfleet_findings{kind="silent",state="open"} 0',
    `clfleet_device_result{host="M-1",device="gpu0",platform="",model="M",metric="memory.read",unit="GB/s"} ${value}`,
  ])
    assert.ok(samples.includes(line), line);
  assert.deepEqual(having(samples, "clfleet_device_findings"), [
    'clfleet_device_findings{host="M-0",device="gpu0",platform="",model="M",kind="outlier",state="open"} 1',
  ]);
  assert.equal(having(samples, "clfleet_device_result").length, 12);
  assert.equal(
    having(await scrape(server, "?metric=custom.*&host=M-1"), "clfleet_device_result", "custom.mine").length,
    2,
  );
});

it("/metrics and report_latest give no value that no longer speaks for the device", async () => {
  const host = await server.newHost("h");
  const report = (day, uid, result, more) =>
    host.report({
      started_at: `2025-03-0${day}T00:00:00Z`,
      device: { uid, ...more?.device },
      results: [result],
      disturbed: more?.disturbed,
    });
  for (const uid of ["method", "failed", "swapped", "excluded", "retired"])
    await report(1, uid, simulatedResult({ value: 1 }));
  await report(2, "method", simulatedResult({ method: 2, value: 2 }));
  await report(2, "failed", failedResult());
  await report(2, "swapped", simulatedResult({ metric: "custom.other" }), { device: { model: "Another" } });
  await report(2, "disturbed", simulatedResult(), { disturbed: "busy" });
  await server.admin(`/api/v1/runs/${(await report(2, "excluded", simulatedResult())).id}/exclude`);
  await server.succeed("retire", "--host", "h", "--device", "retired");
  assert.match(
    having(await scrape(), "clfleet_device_result", 'host="h"').join(),
    /^[^ ]*device="method"[^}]*} 2,[^ ]*device="excluded"[^}]*} 1$/,
  );
  assert.equal(
    await server.sql(
      "SELECT device, value FROM report_latest WHERE host = 'h' AND metric = 'memory.read' ORDER BY 1",
    ),
    "excluded|1\nfailed|\nmethod|2",
  );
});

it("the manual's SQL makes a role that reads the views, with the columns that it lists, and can do nothing else", async () => {
  const manual = readFileSync(join(ROOT, "docs/monitoring.md"), "utf8");
  const [grants, example] = [...manual.matchAll(/```sql\n(.*?)```/gs)].map(([, sql]) => sql);
  await server.sql(grants);
  if (CITUS)
    await server.sql(
      /`(GRANT SELECT ON runs.*?)`/.exec(readFileSync(join(ROOT, "docs/operations.md"), "utf8"))[1],
    );
  const asReader = (sql) => run("psql", ["-XA", "-d", `${server.conninfo()} user=grafana`, "-c", sql]);
  const views = [...manual.matchAll(/^\| `(report_\w+)` \|.*\| (`.*`) \|$/gm)];
  assert.deepEqual(
    views.map(([, name]) => name).sort(),
    (await server.sql("SELECT viewname FROM pg_views WHERE viewname LIKE 'report%' ORDER BY 1")).split("\n"),
  );
  for (const [, name, columns] of views) {
    const [header, , count] = (await asReader(`SELECT * FROM ${name} LIMIT 1`)).stdout.split("\n");
    assert.deepEqual([header, count], [columns.replaceAll("`", "").replaceAll(", ", "|"), "(1 row)"]);
    assertExit(
      await run("psql", ["-d", server.conninfo(), "-c", `DELETE FROM ${name}`]),
      1,
      /cannot delete from view/,
    );
  }
  assert.equal((await asReader(example)).code, 0);
  for (const sql of ["SELECT * FROM tokens", "SELECT * FROM dated_runs", "SELECT audit('{}', 'x', '{}')"])
    assertExit(await asReader(sql), 1, /permission denied/);
});

it("an agent's text stays text in SQL, CSV, Prometheus, webhooks, the log and the terminal", async (t) => {
  const name = `=1+1'); DROP TABLE runs;--"\\ @channel <!here> [a](http://127.0.0.1/) *b* %s`;
  const text = `${name}\nerror: forged\u001b[2J\u009b\r`;
  const [plain, slack, mattermost] = [
    await webhookReceiver(t),
    await webhookReceiver(t),
    await webhookReceiver(t),
  ];
  const own = await started(t, await server.newDatabase(), [
    "--webhook",
    plain.url,
    "--slack-webhook",
    slack.url,
    "--mattermost-webhook",
    mattermost.url,
    "--verbose",
  ]);
  const host = await own.newHost(name, { k: name });
  const results = [failedResult({ metric: text, reason: text }), simulatedResult({ unit: text })];
  for (const day of [1, 2, 3])
    await host.report({
      started_at: `2025-03-0${day}T00:00:00Z`,
      device: { uid: text, model: text, driver: text, platform: text },
      results,
    });
  await until(() => [plain, slack, mattermost].every(({ tries }) => tries.length > 0));

  assert.equal(JSON.parse(await own.sql("SELECT to_json(model) FROM report_devices")), text);
  assert.ok((await own.read("/api/v1/measurements.csv")).text.includes(`,"'${text.replaceAll('"', '""')}",`));
  const quoted = `"${text.replaceAll(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
  assert.equal(
    having(await scrape(own), "clfleet_device_result", `model=${quoted}`, `unit=${quoted}`).length,
    1,
  );
  assert.deepEqual(plain.taken()[0].alerts[0].finding.first_hosts, [name]);
  for (const chat of [slack, mattermost]) {
    const message = chat.taken()[0].text;
    assert.match(message, /DROP TABLE/);
    assert.doesNotMatch(message, /@channel|[<>]|http:\/\/| \*b\* |\nerror/);
  }
  assert.doesNotMatch(mattermost.taken()[0].text, /(?<!\\)\[a/);

  await own.request("GET", `/${encodeURIComponent(text)}`);
  const printed = [own.process.stderr];
  for (const command of [
    "findings",
    "findings --json",
    "findings --csv",
    "host list",
    "audit",
    "variance",
    "drivers",
    "verify",
  ])
    printed.push(await own.succeed(...command.split(" ")));
  const [{ id }] = await own.items("/api/v1/findings");
  for (const command of [
    ["findings", id],
    ["report", "--host", name],
    ["report", "--host", name, "--device", text],
    ["reference", "set", "--model", "none", "--host", name],
  ]) {
    const { stdout, stderr } = await own.command(...command);
    assert.match(stdout + stderr, /DROP TABLE/);
    printed.push(stdout, stderr);
  }
  assert.match(printed[3], /DROP TABLE/);
  assert.match(printed[1], /DROP TABLE/);
  assert.doesNotMatch(printed.join(""), /[^\n\P{Cc}]|^error: forged/mu);
});
