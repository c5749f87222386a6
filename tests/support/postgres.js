// PostgreSQL clusters and a PgBouncer of the test's own, on loopback.
import { chownSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { IS_ROOT, run, scratch, start, succeed, until } from "./programs.js";

const NOBODY = 65534;
const USER = { cwd: "/", ...(IS_ROOT ? { uid: NOBODY, gid: NOBODY } : {}) };
const PACKAGED = "/usr/lib/postgresql";

export function program(name) {
  const newest = existsSync(PACKAGED) && Math.max(...readdirSync(PACKAGED));
  const folder = process.env.CLFLEET_POSTGRES_BIN ?? (newest && join(PACKAGED, `${newest}/bin`));
  return folder ? join(folder, name) : name;
}

function ownFolder() {
  const folder = scratch();
  if (IS_ROOT) chownSync(folder, NOBODY, NOBODY);
  return folder;
}

/** Below the range that the kernel hands out, so that no other test takes it while its owner is down. */
export async function freePort() {
  for (;;) {
    const port = 20_000 + Math.floor(Math.random() * 12_000);
    const probe = createServer();
    const isFree = await new Promise((resolve) =>
      probe.on("error", () => resolve(false)).listen(port, "127.0.0.1", () => resolve(true)),
    );
    if (isFree) return new Promise((resolve) => probe.close(() => resolve(port)));
  }
}

/** To the postmaster and each of its children. */
export function signalPostgres(pid, signal) {
  process.kill(pid, "SIGSTOP");
  const children = readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").split(" ").filter(Boolean);
  for (const victim of [...children, pid]) process.kill(Number(victim), signal);
}

/** As a power cut would. */
export const killPostgres = (pid) => signalPostgres(pid, "SIGKILL");

export class Postgres {
  folder = ownFolder();
  settings = [];

  /** A new primary, or a streaming standby of `primary`. It ends with the test `t`. */
  static async create(t, primary, settings = []) {
    const made = Object.assign(new Postgres(), { settings });
    made.port = await freePort();
    const [name, ...args] = primary
      ? ["pg_basebackup", "-d", primary.conninfo, "-R", "--checkpoint=fast"]
      : ["initdb", "-U", "clfleet", "-A", "trust", "-E", "UTF8", "--locale=C"];
    await succeed(program(name), [...args, "--no-sync", "-D", made.folder], {}, USER);
    t.after(() => made.stop());
    return made.start();
  }

  get conninfo() {
    return `host=127.0.0.1 port=${this.port} user=clfleet dbname=postgres`;
  }

  async start() {
    this.process = start(
      program("postgres"),
      [
        "-D",
        this.folder,
        "-p",
        this.port,
        "-h",
        "127.0.0.1",
        "-k",
        "",
        ...this.settings.flatMap((setting) => ["-c", setting]),
      ],
      {},
      { ...USER, timeout: 0 },
    );
    await until(async () => this.process.over || (await run("pg_isready", ["-d", this.conninfo])).code === 0);
    if (this.process.over) throw new Error(this.process.stderr);
    return this;
  }

  async stop() {
    this.process.kill("SIGQUIT");
    await this.process.ended;
  }

  async kill() {
    killPostgres(this.process.pid);
    await this.process.ended;
  }

  async sql(...statements) {
    return (
      await succeed("psql", ["-XAtq", "-d", this.conninfo, ...statements.flatMap((text) => ["-c", text])])
    ).trim();
  }
}

/** In transaction mode, with two connections to share, each wiped after every transaction. Gives its connection string. */
export async function pgbouncer(t, conninfo) {
  const [folder, port] = [ownFolder(), await freePort()];
  writeFileSync(join(folder, "users"), '"clfleet" ""\n');
  const settings = `[databases]
postgres = ${conninfo}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${port}
unix_socket_dir =
auth_type = trust
auth_file = ${folder}/users
pool_mode = transaction
default_pool_size = 2
server_reset_query_always = 1
log_connections = 0
`;
  writeFileSync(join(folder, "pgbouncer.ini"), settings);
  const running = start(
    "pgbouncer",
    [join(folder, "pgbouncer.ini")],
    { PATH: `${process.env.PATH}:/usr/sbin` },
    USER,
  );
  t.after(() => running.kill("SIGKILL"));
  await until(() => running.over || running.stderr.includes("process up"));
  if (running.over) throw new Error(running.stderr);
  return `host=127.0.0.1 port=${port} user=clfleet dbname=postgres`;
}
