import assert from "node:assert/strict";
import {
  chownSync,
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import {
  assertExit,
  IS_ROOT,
  isAlive,
  ROOT,
  run,
  scratch,
  SERVER,
  succeed,
  until,
} from "../support/programs.js";
import { assertError, Server, simulatedRun, started } from "../support/server.js";

const NOBODY = 65534;
const CREATE_TOKEN = ["token", "create", "--scope", "read"];

const unmade = () => new Server(["--data-dir", scratch()]);
const pidFile = (server) => join(server.cluster, "data/postmaster.pid");

describe("the private cluster", () => {
  it("starts and stops with the server, unprivileged and off the network, and keeps its data", async (t) => {
    const server = await started(t, unmade());
    const run = await (await server.newHost()).report();
    const pid = server.postgresPid;
    assert.notEqual(statSync(`/proc/${pid}`).uid, 0);
    assert.equal(statSync(server.cluster).mode & 0o777, 0o700);
    assert.equal(
      await server.sql("SELECT current_setting('listen_addresses'), current_setting('fsync')"),
      "|on",
    );
    await server.stop();
    await until(() => !isAlive(pid));
    await server.start();
    assert.deepEqual((await server.read(`/api/v1/runs/${run.id}/signed`)).json, run);
  });

  it("is started for the moment by commands, also by several at once", async (t) => {
    const server = unmade();
    const tokens = await Promise.all(["read", "enroll", "admin"].map((scope) => server.token(scope)));
    assert.equal(new Set(tokens).size, 3);
    assert.ok(!existsSync(pidFile(server)));
    await started(t, server);
    assert.deepEqual(await server.items("/api/v1/devices"), []);
  });

  it("is taken over after the server was killed", async (t) => {
    const server = await started(t, unmade());
    await (await server.newHost()).report();
    server.process.kill("SIGKILL");
    await server.process.ended;
    await server.start();
    assert.equal((await server.items("/api/v1/devices")).length, 1);
    await server.stop();
    assert.ok(!existsSync(pidFile(server)));
  });

  it("works in a long, odd path, and ignores the variables of other clusters", async (t) => {
    const folder = join(scratch(), `it's "odd", $HOME; ${"long ".repeat(30)}`, "data");
    const elsewhere = scratch();
    const env = {
      PGDATA: elsewhere,
      PGHOST: elsewhere,
      PGSERVICE: "none",
      PGOPTIONS: "-c bad=1",
      CLFLEET_DATABASE: `host=${elsewhere}`,
    };
    const server = await started(t, new Server(["--data-dir", folder]), [], env);
    assert.equal((await server.request("GET", "/healthz")).status, 200);
    assert.deepEqual(readdirSync(elsewhere), []);
  });

  it("is made afresh after its creation was cut short", async () => {
    const server = unmade();
    const draft = join(server.cluster, "data.draft");
    mkdirSync(draft, { recursive: true });
    writeFileSync(join(draft, "PG_VERSION"), "15\n");
    if (IS_ROOT) for (const path of [server.cluster, draft]) chownSync(path, NOBODY, NOBODY);
    assert.match(await server.token("read"), /^clfleet_/);
  });

  it("works for an ordinary user", async () => {
    const home = scratch();
    const program = join(home, "clfleet-server");
    copyFileSync(SERVER, program);
    const user = IS_ROOT ? { uid: NOBODY, gid: NOBODY } : {};
    if (IS_ROOT) chownSync(home, NOBODY, NOBODY);
    await succeed(program, CREATE_TOKEN, { HOME: home, LSAN_OPTIONS: "" }, user);
    assert.ok(existsSync(join(home, ".local/state/clfleet/server/postgres/data/PG_VERSION")));
  });

  it("says why when PostgreSQL cannot start", async () => {
    const server = unmade();
    await server.token("read");
    writeFileSync(join(server.cluster, "data/postgresql.auto.conf"), "no_such_setting = 1\n");
    assertExit(
      await run(SERVER, [...CREATE_TOKEN, ...server.where]),
      1,
      /postgres\.log ends: .*no_such_setting/,
    );
  });
});

describe("a database given with --database", () => {
  const owner = new Server();
  before(() => owner.start());
  after(() => owner.stop());

  const newDatabase = (...args) => owner.newDatabase(...args);

  it("is migrated once, though several servers start together", async () => {
    const server = await newDatabase("together");
    await Promise.all(["read", "enroll", "admin"].map((scope) => server.token(scope)));
    const applied = await owner.sql("SELECT name FROM schema_migrations ORDER BY version", "together");
    assert.deepEqual(applied.split("\n"), readdirSync(join(ROOT, "sql/migrations")).sort());
  });

  it("is left untouched by a migration that fails", async () => {
    const server = await newDatabase("occupied");
    await owner.sql("CREATE TYPE run_result AS (taken integer)", "occupied");
    assertExit(await run(SERVER, [...CREATE_TOKEN, ...server.where]), 1, /migration 002.*already exists/);
    assert.equal(
      await owner.sql("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'", "occupied"),
      "0",
    );
  });

  it("is refused if it is from a newer release, is not UTF-8, or cannot be reached", async () => {
    const newer = await newDatabase("newer");
    await newer.token("read");
    await owner.sql("INSERT INTO schema_migrations VALUES (999, 'future')", "newer");
    assertExit(await run(SERVER, [...CREATE_TOKEN, ...newer.where]), 1, /newer release/);
    const latin = await newDatabase("latin", "ENCODING 'LATIN1' TEMPLATE template0");
    assertExit(await run(SERVER, [...CREATE_TOKEN, ...latin.where]), 1, /LATIN1/);
    assertExit(await run(SERVER, [...CREATE_TOKEN, "--database", `host=${scratch()}`]), 1, /cannot connect/);
    assertExit(await run(SERVER, [...CREATE_TOKEN, ...newer.where, ...owner.where]), 2, /not both/);
  });

  it("gives the same times and values whatever its own settings", async (t) => {
    const server = await newDatabase("odd");
    await owner.sql(
      "ALTER DATABASE odd SET timezone = 'Pacific/Kiritimati'; ALTER DATABASE odd SET datestyle = 'SQL, DMY'",
    );
    const host = await (await started(t, server)).newHost("h");
    for (const started_at of ["2025-01-31T23:59:59Z", "2025-02-01T00:00:00Z"])
      await host.report({ started_at });
    const { text } = await server.read("/api/v1/measurements.csv?from=2025-01-02");
    assert.deepEqual(text.match(/^\d[^,]*/gm), ["2025-01-31T23:59:59Z", "2025-02-01T00:00:00Z"]);
  });

  it("never gets more connections than the pool's size", async (t) => {
    const server = await started(t, await newDatabase("pooled"), ["--pool-size", "3"]);
    const host = await server.newHost();
    await Promise.all(Array.from({ length: 100 }, () => host.report()));
    const open = await owner.sql(
      "SELECT count(*) FROM pg_stat_activity WHERE datname = 'pooled' AND application_name = 'clfleet-server'",
    );
    assert.match(open, /^[123]$/);
  });

  it("while it is away gives 503 with Retry-After, and afterwards the run goes in", async (t) => {
    const server = await started(t, await newDatabase("away"));
    const host = await server.newHost();
    const run = simulatedRun();
    await owner.stop();
    const refused = await host.post(run);
    const health = await server.request("GET", "/healthz");
    await owner.start();
    assertError(refused, 503, "unavailable", /database/);
    assert.deepEqual([refused.headers["retry-after"], health.status], ["5", 503]);
    assert.equal((await host.post(run)).status, 201);
  });

  it("may restart between two requests unnoticed", async (t) => {
    const host = await (await started(t, await newDatabase("restarted"))).newHost();
    await owner.stop();
    await owner.start();
    assert.equal((await host.post(simulatedRun())).status, 201);
  });

  it("a port that is taken is reported before any cluster is made", async () => {
    const folder = scratch();
    assertExit(
      await run(SERVER, ["serve", "--listen", new URL(owner.url).host, "--data-dir", folder]),
      1,
      /already in use/,
    );
    assert.deepEqual(readdirSync(folder), []);
  });
});
