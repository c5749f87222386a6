// The files under deploy/, each with the real program that reads it. tests/rehearsal has what needs a whole system.
import assert from "node:assert/strict";
import { once } from "node:events";
import { chmodSync, chownSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, before, it } from "node:test";
import { saved } from "../support/history.js";
import { freePort } from "../support/postgres.js";
import {
  AGENT,
  assertExit,
  IS_ROOT,
  ROOT,
  run,
  scratch,
  SERVER,
  start,
  succeed,
  until,
} from "../support/programs.js";
import { selfSigned } from "../support/relay.js";
import { bearer, Server } from "../support/server.js";

const deployed = (path) => readFileSync(join(ROOT, "deploy", path), "utf8");
const server = new Server();
before(() => server.start(["--trusted-proxy", "127.0.0.1", "--user-header", "X-Forwarded-User"]));
after(() => server.stop());

it("every setting that the configuration files show is taken once its ; is gone", async () => {
  const enabled = (name) => saved(deployed(`config/${name}.ini`).replaceAll(/^;(?!database-file)/gm, ""));
  assert.match(deployed("config/agent.ini"), /^;interval/m);
  await succeed(AGENT, ["status", "--config", enabled("agent"), "--state-dir", scratch()]);
  await server.succeed("host", "list", "--config", enabled("server"));
});

it("nginx, as configured, carries an agent, a browser's cookie, its address, its user and a body of the largest size", async (t) => {
  const [{ file, key, cert }, port, folder] = [await selfSigned(), await freePort(), scratch()];
  chmodSync(folder, 0o755);
  // In the place of oauth2-proxy: it knows one cookie, and its form tells where it would lead.
  const signOn = createServer(({ url, headers }, reply) =>
    url === "/oauth2/auth"
      ? reply
          .writeHead(headers.cookie === "good=1" ? 202 : 401, { "X-Auth-Request-User": "night-shift" })
          .end()
      : reply.end(`${url} ${headers["x-auth-request-redirect"]}`),
  ).listen(0, "127.0.0.1");
  t.after(() => signOn.close());
  await once(signOn, "listening");
  const site = deployed("nginx/clfleet.conf")
    .replace(
      /#include .*/,
      `include ${saved(deployed("nginx/sign-on.conf").replaceAll("4180", signOn.address().port))};`,
    )
    .replace("127.0.0.1:8470", new URL(server.url).host)
    .replace("listen 443", `listen 127.0.0.1:${port}`)
    .replace("/etc/clfleet/cert.pem", file)
    .replace("/etc/clfleet/key.pem", saved(key));
  const paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(
    (name) => `${name}_temp_path ${folder}/${name};`,
  );
  const whole = `daemon off; pid ${folder}/pid; error_log stderr notice; events {} http { access_log off; ${paths.join("")} ${site} }`;
  const nginx = start("nginx", ["-e", "stderr", "-c", saved(whole)], {
    PATH: `${process.env.PATH}:/usr/sbin`,
  });
  t.after(() => nginx.kill("SIGTERM"));
  await until(() => nginx.over || nginx.stderr.includes("start worker"));
  assert.ok(!nginx.over, nginx.stderr);

  const url = `https://127.0.0.1:${port}`;
  await succeed(AGENT, [
    "enroll",
    "--server",
    `${url}/clfleet`,
    "--ca-file",
    file,
    "--state-dir",
    scratch(),
    "--token",
    await server.token("enroll"),
  ]);
  const front = Object.assign(new Server(server.where), {
    url,
    connection: { ca: cert, localAddress: "127.0.0.9" },
  });
  const host = await server.newHost();
  host.server = { request: (method, path, ...rest) => front.request(method, `/clfleet${path}`, ...rest) };
  await host.report({ padding: "x".repeat((4 << 20) - 1000) });
  const headers = { ...bearer(await server.token("read")), "X-Forwarded-For": "192.0.2.1" };
  assert.match(
    (await host.server.request("POST", "/api/v1/sign-in", headers)).headers["set-cookie"][0],
    /Secure$/,
  );
  assert.equal(
    await server.sql("SELECT actor->>'address' FROM audit_log WHERE action = 'sign in'"),
    "127.0.0.9",
  );

  const posing = (path, more) => front.request("GET", path, { "X-Forwarded-User": "lab-admin", ...more });
  assert.equal((await posing("/clfleet/api/v1/summary")).status, 401);
  assert.equal((await posing("/fleet/api/v1/sign-in", { Cookie: "good=1" })).json.user, "night-shift");
  const { status, text } = await posing("/fleet/?view=agents");
  assert.deepEqual([status, text], [403, "/oauth2/sign_in /fleet/?view=agents"]);
});

it("Prometheus takes its configuration and rules, which name only metrics that the server has", async () => {
  await succeed("promtool", [
    "check",
    "config",
    "--syntax-only",
    join(ROOT, "deploy/prometheus/prometheus.yml"),
  ]);
  assert.match(
    await succeed("promtool", ["check", "rules", join(ROOT, "deploy/prometheus/rules.yml")]),
    /11 rules/,
  );
  const { text } = await server.read("/metrics");
  for (const name of deployed("prometheus/rules.yml").match(/clfleet_\w+/g))
    assert.ok(text.includes(`# TYPE ${name} `), name);
});

it(
  "root leaves only the owner's files in another user's state folder",
  { skip: !IS_ROOT && "needs root" },
  async () => {
    const folder = scratch();
    chownSync(folder, 65534, 65534);
    const token = saved(await server.token("enroll"));
    // The leak check cannot follow a process that has changed its user.
    await succeed(
      AGENT,
      ["enroll", "--server", server.url, "--host", "owned", "--token-file", token, "--state-dir", folder],
      { ASAN_OPTIONS: "detect_leaks=0" },
    );
    assert.ok(readdirSync(folder).includes("key.pem"));
    for (const name of readdirSync(folder)) assert.equal(statSync(join(folder, name)).uid, 65534);
  },
);

it("the man pages have every command and option", async () => {
  for (const program of [AGENT, SERVER]) {
    const page = await run(
      "man",
      ["--warnings", "-l", saved(await succeed(program, ["--man-page"]), "page.1")],
      { MANWIDTH: 1000 },
    );
    assert.equal(page.stderr, "");
    const commands = (await succeed(program, ["--help"])).match(/(?<=^ {2})[a-z][a-z-]+( [a-z]+)?(?= {2})/gm);
    for (const command of commands)
      assert.match(page.stdout, new RegExp(`Example: clfleet-\\w+ ${command} `));
    for (const option of (await succeed(program, [commands[0], "--help"])).match(/(?<=^ {2})--\S+/gm))
      assert.ok(page.stdout.includes(option), option);
  }
});

/** For each shell, a script that prints what it offers for the line $1, with the completion in the file $2. */
const OFFERS = {
  bash: `. "$2"; read -ra COMP_WORDS <<<"$1"; [[ $1 != *' ' ]] || COMP_WORDS+=('')
    COMP_CWORD=$((\${#COMP_WORDS[@]} - 1)); _clfleet_server; compgen -W "\${COMPREPLY[*]}" || true`,
  // Completion runs only in the line editor, so that gets a terminal. Its matches are caught as it adds them.
  zsh: `zmodload zsh/zpty; zpty shell zsh -f -i
    zpty -w shell "fpath=(\${2:h} \\$fpath); autoload compinit; compinit -uD
      compadd() { local -a m; builtin compadd -O m \\"\\$@\\"; print -l -- \\$m >>\${2:h}/offers }
      finish() { zle complete-word; exit }; zle -N finish; bindkey '^I' finish; print rea''dy"
    zpty -r shell text '*ready*'; zpty -w -n shell "$1"$'\\t'; zpty -r shell >/dev/null; cat \${2:h}/offers`,
  fish: `source $argv[2]; complete --do-complete $argv[1] | cut -f 1`,
};

for (const [shell, script] of Object.entries(OFFERS))
  it(`${shell} completes commands of one and two words, and each command's own options`, async () => {
    const completion = await succeed(SERVER, ["--completion", shell]);
    const offers = async (line) => {
      const folder = scratch();
      writeFileSync(join(folder, "_clfleet-server"), completion);
      writeFileSync(join(folder, "clfleet-server"), "", { mode: 0o755 });
      const args = [`clfleet-server ${line}`, join(folder, "_clfleet-server")];
      const env = { PATH: `${folder}:${process.env.PATH}`, TERM: "xterm" };
      const text = await succeed(shell, ["-c", script, ...(shell === "fish" ? [] : [shell]), ...args], env, {
        cwd: scratch(),
      });
      return [...new Set(text.match(/\S+/g))].sort().join(" ");
    };
    assert.equal(await offers("tok"), "token");
    assert.equal(await offers("token "), "create list revoke");
    assert.equal(await offers("token create --scope read --exp"), "--expires");
    assert.equal(await offers("import a.csv --dry"), "--dry-run");
    assert.equal(await offers("import list --dry"), "");
  });

it("--completion is for bash unless it names a shell, which must be a known one", async () => {
  assert.equal(await succeed(AGENT, ["--completion"]), await succeed(AGENT, ["--completion", "bash"]));
  assertExit(await run(AGENT, ["--completion", "tcsh"]), 2, /bash, zsh or fish, not 'tcsh'/);
});
