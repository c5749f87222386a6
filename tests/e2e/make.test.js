import assert from "node:assert/strict";
import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { assertExit, built, IS_ROOT, ROOT, run, scratch, succeed } from "../support/programs.js";

const make = (...args) => succeed("make", ["-C", ROOT, `BUILD=${built("")}`, ...args]);

/** A PATH with no Node, and with the given scripts in place of real programs. */
function barePath(scripts) {
  const folder = scratch();
  for (const name of ["bash", "sh"]) symlinkSync(`/bin/${name}`, join(folder, name));
  for (const [name, body] of Object.entries(scripts))
    writeFileSync(join(folder, name), `#!/bin/sh\necho "${name} $*" >>"$PATH/calls"\n${body}\n`, {
      mode: 0o755,
    });
  return folder;
}

const installWeb = (PATH) => run(join(ROOT, "scripts/packages"), ["install", "web"], { PATH });

describe("make and its set-up", () => {
  it("make help lists the targets", async () => {
    const help = await make("help");
    for (const target of ["run", "test", "lint", "bench", "install", "agent"])
      assert.match(help, new RegExp(`make ${target} +\\w`));
  });

  it("make install honours DESTDIR and PREFIX", async () => {
    const folder = scratch();
    await make("install", "--assume-old=agent", "--assume-old=server", `DESTDIR=${folder}`, "PREFIX=/opt/x");
    for (const name of ["agent", "server"])
      assert.match(await succeed(join(folder, `opt/x/bin/clfleet-${name}`), ["--version"]), /^clfleet-/);
    for (const path of [
      "doc/clfleet/docs/api.md",
      "man/man1/clfleet-agent.1",
      "bash-completion/completions/clfleet-server",
      "zsh/site-functions/_clfleet-agent",
      "fish/vendor_completions.d/clfleet-server.fish",
    ])
      assert.ok(existsSync(join(folder, "opt/x/share", path)), path);
    assert.match(
      readFileSync(join(folder, "opt/x/lib/systemd/system/clfleet-agent.service"), "utf8"),
      /^ExecStart=\/opt\/x\/bin\/clfleet-agent /m,
    );
  });

  it("make dist packs the same bytes twice, and they build with no Node", async () => {
    const folder = scratch();
    const pack = async (name) =>
      readFileSync(
        (await make("dist", "SUBMAKE=true", "--silent", `ARCHIVE=${folder}/${name}/x.tar.gz`)).trim(),
      );
    assert.ok((await pack("a")).equals(await pack("b")));
    await succeed("tar", ["-xf", `${folder}/a/x.tar.gz`, "-C", folder]);
    assert.match(readFileSync(`${folder}/x/web/bundle/LICENSES`, "utf8"), /==== preact\n\nThe MIT/);
    const plan = await succeed("make", ["-C", `${folder}/x`, "--dry-run", "install"]);
    assert.match(plan, /embed .* web\/bundle\/app\.js/);
    assert.doesNotMatch(plan, /npm|esbuild|\bnode(js|_modules)?\b/);
  });

  it("make agent needs nothing of the server's or the web's", async () => {
    const plan = await make("agent", "--dry-run", "--always-make");
    assert.match(plan, /agent\/main\.c/);
    assert.doesNotMatch(plan, /npm|esbuild|microhttpd|-lpq|server\/main\.c/);
  });

  it("without apt, the missing packages are printed", async () => {
    assertExit(await installWeb(barePath({})), 1, /Missing packages: nodejs npm\nThis system has no apt/);
  });

  it("with apt, just the missing packages are installed, through sudo unless root", async () => {
    const path = barePath({
      npm: "",
      sudo: 'exec "$@"',
      "apt-get": 'case "$*" in *install*) /bin/ln -s npm "$PATH/node" ;; esac',
    });
    assertExit(await installWeb(path), 0, /Missing packages: nodejs\n/);
    const calls = readFileSync(join(path, "calls"), "utf8");
    assert.match(calls, /^apt-get .* install nodejs$/m);
    assert.equal(calls.startsWith("sudo "), !IS_ROOT);
  });

  it("an install that did not help is reported", async () => {
    assertExit(
      await installWeb(barePath({ sudo: 'exec "$@"', "apt-get": "" })),
      1,
      /Still missing or too old: nodejs npm/,
    );
  });
});
