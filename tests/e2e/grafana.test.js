// Every query of the Grafana dashboard and of the alert rules, against a real Prometheus that scrapes two servers.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { importRows, saved, simulateHistory } from "../support/history.js";
import { printed, ROOT, scratch, start, until } from "../support/programs.js";
import { Server, started } from "../support/server.js";

const DASHBOARD = JSON.parse(readFileSync(join(ROOT, "deploy/grafana/clfleet.json"), "utf8"));

async function startPrometheus(t, servers) {
  const targets = servers.map(({ url }) => new URL(url).host);
  const config = {
    global: { scrape_interval: "500ms", evaluation_interval: "500ms" },
    rule_files: [join(ROOT, "deploy/prometheus/rules.yml")],
    scrape_configs: [
      {
        job_name: "clfleet",
        authorization: { credentials: await servers[0].token("read") },
        static_configs: [{ targets }],
      },
    ],
  };
  const flags = [
    `--config.file=${saved(JSON.stringify(config), "prometheus.yml")}`,
    `--storage.tsdb.path=${scratch()}`,
    "--web.listen-address=127.0.0.1:0",
  ];
  const prometheus = start("prometheus", flags);
  t.after(() => prometheus.kill("SIGKILL") && prometheus.ended);
  const address = await printed(prometheus, /"Listening on".* address=(127\S+)/);
  await printed(prometheus, /(ready to receive)/);
  return async (path, query) => {
    const reply = await (
      await fetch(`http://${address}/api/v1/${path}?${new URLSearchParams(query)}`)
    ).json();
    assert.equal(reply.status, "success", `${JSON.stringify(query)}: ${reply.error}`);
    return reply.data;
  };
}

it("the dashboard's every query gives the fleet's figures, by any label, and a silenced host fires no rule", async (t) => {
  const owner = new Server();
  const second = new Server(owner.where[0] === "--database" ? owner.where : ["--database", owner.conninfo()]);
  t.after(() => second.stop());
  await started(t, owner);
  await importRows(
    owner,
    simulateHistory("M", {}, (host, device, day) => ({
      driver: day > 10 && host < 3 ? "2.0" : "1.0",
      "memory.read": host > 3 && device === 0 && day > 16 + 2 * host ? 0.7 : 1,
    })),
  );
  for (let host = 0; host < 6; host++)
    await owner.act("hosts/label", {
      host: `M-${host}`,
      labels: { rack: host < 5 ? "a" : 'b"\\', "ü.1": "x", "ü-1": "y" },
    });
  await owner.succeed("silence", "add", "--host", "M-4", "--for", "1h", "--reason", "r");
  await owner.analysed();
  const ask = await startPrometheus(t, [owner, await second.start()]);
  const query = async (expression) => (await ask("query", { query: expression })).result;
  await until(async () => (await query("count_over_time(clfleet_host_labels[1m]) > 1")).length === 12);

  // Grafana turns these two functions into calls of Prometheus's own API.
  const options = {};
  for (const { name, query: text, regex } of DASHBOARD.templating.list.filter(
    ({ type }) => type === "query",
  )) {
    const [, series, label] = /^label_(?:names|values)\((\w+)(?:, (\S+))?\)$/.exec(
      text.replace("$label", "label_rack"),
    );
    options[name] = (await ask(label ? `label/${label}/values` : "labels", { "match[]": series })).filter(
      (value) => new RegExp(regex?.slice(1, -1)).test(value),
    );
  }
  assert.deepEqual(options, {
    label: ["host", "label____1", "label____1_2", "label_rack"],
    value: ["a", 'b"\\'],
    model: ["M"],
    metric: ["memory.read"],
  });

  async function panels(chosen) {
    const variables = { value: ".*", model: ".*", metric: "memory.read", ...chosen };
    const shown = {};
    for (const { title, targets } of DASHBOARD.panels)
      for (const { expr } of targets) {
        shown[title] = await query(expr.replaceAll(/\$(\w+)/g, (_, name) => variables[name]));
        assert.notEqual(shown[title].length, 0, title);
      }
    return (start, by) =>
      shown[Object.keys(shown).find((title) => title.startsWith(start))]
        .map(({ metric, value }) => (by ? [metric[by], Number(value[1])] : Number(value[1])))
        .sort();
  }
  const all = await panels({ label: "host" });
  assert.deepEqual(
    ["Devices", "With an open", "Not run", "Silenced", "Troubles"].flatMap((title) => all(title)),
    [12, 2, 12, 1, 0],
  );
  assert.deepEqual(all("Devices by driver", "driver"), [
    ["1.0", 6],
    ["2.0", 6],
  ]);
  assert.deepEqual(
    all("$metric: the ten", "host")
      .filter(([, change]) => Math.abs(change + 0.3) < 0.01)
      .map(([host]) => host),
    ["M-4", "M-5"],
  );
  assert.ok(Math.abs(all("$metric: the median")[0] - 1000) < 5);
  assert.deepEqual((await panels({ label: "label_rack" }))("Hosts with an open", "label_rack"), [
    ["a", 1],
    ['b"\\', 1],
  ]);
  const rack = await panels({ label: "label_rack", value: "a" });
  assert.deepEqual([rack("Devices"), rack("Open findings", "host")], [[10], [["M-4", 1]]]);

  const manual = /```promql\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/monitoring.md"), "utf8"))[1];
  assert.equal((await query(manual)).filter(({ metric }) => metric.label_rack).length, 12);
  const firing = await until(async () =>
    (await query('ALERTS{alertname="ClfleetDeviceSlow"}')).map(({ metric }) => metric.host).join(),
  );
  assert.equal(firing, "M-5");
  const rules = (await ask("rules", {})).groups.flatMap((group) => group.rules);
  assert.deepEqual(
    rules.filter(({ health }) => health === "err"),
    [],
  );
});
