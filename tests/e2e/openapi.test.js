import assert from "node:assert/strict";
import { createServer } from "node:http";
import { after, before, it } from "node:test";
import { burnResults } from "../support/burn.js";
import { Validator } from "@seriousme/openapi-schema-validator";
import { importRows, simulateHistory } from "../support/history.js";
import { assertFits, DESCRIPTION } from "../support/openapi.js";
import { listen } from "../support/relay.js";
import { bearer, failedResult, Host, Server, simulatedResult, simulatedRun } from "../support/server.js";

const server = new Server();
const ends = [];
const operations = Object.entries(DESCRIPTION.paths).flatMap(([path, methods]) =>
  Object.entries(methods).map(([method, operation]) => ({ path, method, ...operation })),
);
const nameOf = ({ method, path }) => `${method.toUpperCase()} ${path}`;
const parametersOf = ({ parameters = [] }) =>
  parameters.map(({ $ref }) => DESCRIPTION.components.parameters[$ref.split("/").at(-1)]);
const send = ({ method, path }, headers, query = "") =>
  server.request(method.toUpperCase(), path.replace("{id}", "0") + query, headers);

before(async () => {
  await server.start([
    "--webhook",
    `${await listen(
      { after: (end) => ends.push(end) },
      createServer((_, response) => response.end()),
    )} weekly`,
  ]);
  await importRows(
    server,
    simulateHistory("M", {}, (host, device, day) => ({
      driver: day > 10 && host < 3 ? "2.0" : "1.0",
      kernel: day > 20 && host === 5 ? "6.2" : "6.1",
      "memory.read": day > 20 && host === 5 ? 0.7 : 1,
    })),
  );
  await server.succeed("reference", "set", "--model", "M", "--host", "M-1");
});
after(() => Promise.all([server.stop(), ...ends.map((end) => end())]));

it("is served, and is valid OpenAPI", async () => {
  const { json } = await server.request("GET", "/api/v1/openapi.json");
  assert.deepEqual(json, DESCRIPTION);
  assert.deepEqual(await new Validator().validate(json), { valid: true });
});

it("has the routes of the server's table, and no others", async () => {
  const table = [
    ...(await server.read("/metrics")).text.matchAll(/seconds_count\{method="([A-Z]+)",route="(.*)"/g),
  ];
  assert.deepEqual(
    operations.map(nameOf).sort(),
    table.map(([, method, route]) => `${method} ${route.replace("*", "{id}")}`).sort(),
  );
});

it("gives each route the parameters that it takes", async () => {
  for (const operation of operations.filter(({ method }) => method === "get")) {
    const { json } = await send(operation, bearer(await server.token("admin")), "?nonsense=1");
    const taken = /which takes: (.*)/.exec(json?.error?.message)?.[1].split(" ") ?? [];
    const described = parametersOf(operation).filter((parameter) => parameter.in === "query");
    assert.deepEqual(
      described.map(({ name }) => name),
      taken,
      nameOf(operation),
    );
  }
});

it("gives each route the access that it needs", async () => {
  for (const operation of operations) {
    const [scope] = operation.security[0]?.token ?? [];
    for (const held of [undefined, "enroll", "read", "operator", "admin"]) {
      const { json } = await send(operation, held && bearer(await server.token(held)));
      const refusal = ["bad_token", "wrong_scope"].find((code) => code === json?.error?.code);
      const suffices = held === scope || held === "admin" || (held === "operator" && scope === "read");
      const expected = !scope || suffices ? undefined : held ? "wrong_scope" : "bad_token";
      assert.equal(refusal, expected, `${nameOf(operation)} with ${held}`);
      if (json?.error) assertFits(json, "components", "schemas", "Error");
    }
  }
});

it("fits a real request and reply of every route", async () => {
  const admin = bearer(await server.token("admin"));
  const host = new Host(server, "M-0");
  const unseen = new Set(operations);
  async function call(operationId, { id, query = "", body, signer } = {}) {
    const operation = operations.find((other) => other.operationId === operationId);
    const at = ["paths", operation.path, operation.method];
    const text = body && JSON.stringify(body);
    if (body) assertFits(body, ...at, "requestBody", "content", "application/json", "schema");
    const headers = { ...admin, ...signer?.seal(text) };
    const reply = await server.request(
      operation.method.toUpperCase(),
      operation.path.replace("{id}", id) + query,
      headers,
      text,
    );
    const content = operation.responses[reply.status]?.content;
    const type = reply.headers["content-type"].split(";")[0];
    assert.ok(
      content?.[type] ?? content?.["*/*"],
      `${operationId} gave ${reply.status} ${type}: ${reply.text}`,
    );
    if (reply.json) assertFits(reply.json, ...at, "responses", reply.status, "content", type, "schema");
    assert.notEqual(reply.json?.items?.length, 0, `${operationId} gave nothing to check`);
    unseen.delete(operation);
    return reply.json;
  }

  const run = simulatedRun({
    started_at: "2025-02-01T00:00:00Z",
    device: { model: "M", driver: "2.0" },
    results: [
      simulatedResult({ value: 1000, low: 999, high: 1001, samples: [1000], description: "d" }),
      failedResult({ metric: "x" }),
      ...burnResults(),
    ],
  });
  await call("enrol", {
    signer: host,
    body: { kind: "enroll", format: 1, host: host.name, labels: { a: "b" } },
  });
  await call("postRun", { signer: host, body: run });
  await server.analysed();
  await call("requestRuns", { body: { host: host.name, device: "gpu0", metrics: ["memory.*"] } });
  const { challenge } = await host.checkIn();
  const notices = [{ kind: "driver", message: "m" }];
  const checkIn = {
    kind: "check-in",
    format: 1,
    challenge,
    notices,
    daemon: { check_in_s: 60 },
    wants: ["baselines", "findings"],
    models: ["M"],
  };
  await call("checkIn", { signer: host, body: checkIn });
  const [{ id }] = (await call("listFindings", { query: "?kind=regression" })).items;
  await call("listFindings", { query: "?form=brief" });
  for (const name of ["getFinding", "acknowledge", "accept", "reopen", "undoChoice"])
    await call(name, { id });
  for (const name of ["getRun", "getSignedRun", "excludeRun", "includeRun"]) await call(name, { id: run.id });
  await call("retireDevice", { id: 1 });
  await call("listRetiredDevices");
  await call("restoreDevice", { id: 1 });
  for (const name of ["cancelRequests", "resumeRequests"]) await call(name, { body: { all: true } });
  await call("addSilence", {
    body: { host: "M-5", until: new Date(Date.now() + 3_600_000).toISOString(), reason: "r" },
  });
  await call("addEvent", { body: { label: { a: "b" }, time: "2025-01-20T12:00:00Z", text: "t" } });
  await call("addEvent", { body: { text: "t" } });
  for (const name of ["endSilence", "resumeSilence", "removeEvent", "restoreEvent"])
    await call(name, { id: 1 });
  const card = (day, name) => `2025-01-0${day}T00:00:00Z,${name},GPU-0123abcd,M,memory.read,500,GB/s`;
  const text = [
    "time,host,device,model,metric,value,unit",
    ...[1, 2, 3].map((day) => card(day, "old")),
    card(4, "new"),
  ].join("\n");
  const undone = await call("importFile", { body: { file: "simulated.csv", text } });
  await call("undoImport", { id: undone.id });
  await call("importFile", { body: { file: "simulated.csv", text } });
  await call("listImports");
  await server.analysed();
  await call("listMoves", { query: "?host=new" });
  await call("renameHost", { body: { host: "old", to: "older" } });
  await call("labelHost", { body: { host: "older", labels: { a: "c", b: null } } });
  await call("mergeHost", { body: { host: "older", into: "new" } });
  await call("unmergeHost", { body: { host: "older" } });
  await call("removeReference", { body: { model: "M" } });
  await call("setReference", { body: { model: "M", label: { a: "b" }, tolerance: 0.05 } });
  await call("revokeFoundToken", {
    body: { token: (await call("createToken", { body: { scope: "operator", uses: 1 } })).token },
  });
  for (const name of ["getHistory", "listDays", "getDistribution"])
    await call(name, { query: "?host=M-5&metric=memory.read" });
  await call("listReadings", { query: "?host=M-0" });
  await call("compare", { query: `?of=host:M-1&of=host:M-5&of=run:${run.id}` });
  await call("getReport", { query: "?host=M-5&burn=10m" });
  await call("search", { query: "?q=M" });
  await call("getAsset", { id: "app.css" });
  const next = new Host(server, host.name);
  const proof = next.seal(`clfleet key succeeds ${host.key}`)["Clfleet-Signature"];
  await call("rotateKey", { signer: host, body: { kind: "rotate", format: 1, key: next.key, proof } });
  for (const name of ["releaseHost", "revokeHost"]) await call(name, { body: { host: host.name } });
  await call("revokeToken", {
    id: (await call("listTokens")).items.find(({ scope }) => scope === "enroll").id,
  });
  await server.sql("INSERT INTO set_aside (model, reason) VALUES ('N', 'simulated')");
  for (const { operationId } of [...unseen]) await call(operationId);
  assert.equal(unseen.size, 0);
});
