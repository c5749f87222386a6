// The recipes that keep jobs off a bad node.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { it } from "node:test";
import { terminal } from "../support/admin.js";
import { simulatedGpu, veteran } from "../support/agent.js";
import { built, PLAIN_AGENT, ROOT, run, scratch, until } from "../support/programs.js";
import { Server, started } from "../support/server.js";
import { startSlurm } from "../support/slurm.js";

const recipe = (name) => join(ROOT, "deploy", name);
const script = (folder, name, body) => {
  writeFileSync(join(folder, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return join(folder, name);
};

/** An agent that exits with SENSORS when it reads the sensors, and else with STATUS. */
function standIns() {
  const folder = scratch();
  script(
    folder,
    "clfleet-agent",
    `case "$*" in *--sensors*) STATUS=$SENSORS; esac
     [ "$STATUS" -gt 3 ] || echo "verdict $STATUS; \\$(id)$CUDA_VISIBLE_DEVICES | devices=1"
     exit "$STATUS"`,
  );
  script(folder, "scontrol", 'printf "[%s]" "$@"');
  return folder;
}

it("the prolog lets a job start on OK and WARNING alone, and gives the reason for a drain", async () => {
  const drained = (reason) => [1, `[update][NodeName=n1][State=DRAIN][Reason=${reason}]`];
  for (const [SENSORS, STATUS, outcome] of [
    [0, 0, [0, ""]],
    [3, 1, [0, ""]],
    [2, 0, drained("verdict 2; $(id)")],
    [0, 2, drained("verdict 2; $(id)")],
    [0, 3, drained("verdict 3; $(id)")],
    [127, 127, drained("CLFLEET UNKNOWN - clfleet-agent ended with code 127")],
  ]) {
    const env = { PATH: standIns(), SENSORS, STATUS, SLURMD_NODENAME: "n1", CUDA_VISIBLE_DEVICES: 3 };
    const { code, stdout } = await run(recipe("slurm/prolog"), [], env);
    assert.deepEqual([code, stdout], outcome);
  }
});

it("the check for NHC fails on CRITICAL and without a verdict, and logs the rest", async () => {
  const asNhc = `die() { echo "die $2"; }; log() { echo "log $1"; }; . "$0"; check_clfleet`;
  for (const [SENSORS, STATUS, outcome] of [
    [0, 0, [0, ""]],
    [0, 1, [0, "log verdict 1; $(id)\n"]],
    [3, 3, [0, "log verdict 3; $(id)\n"]],
    [2, 0, [1, "die verdict 2; $(id)\n"]],
    [0, 2, [1, "die verdict 2; $(id)\n"]],
    [127, 127, [1, "die clfleet-agent ended with code 127\n"]],
  ]) {
    const env = { PATH: standIns(), SENSORS, STATUS };
    const { code, stdout } = await run("/bin/bash", ["-c", asNhc, recipe("nhc/clfleet.nhc")], env);
    assert.deepEqual([code, stdout], outcome);
  }
});

const NEEDS_NAMESPACE = { skip: spawnSync("unshare", ["--uts", "true"]).status !== 0 && "needs root" };

it(
  "set up as the guide says, a real slurmd drains a node on a wrong result, and runs the job once it is resumed",
  NEEDS_NAMESPACE,
  async (t) => {
    const server = await started(t, new Server());
    const gpu = simulatedGpu({ temperature: 50 });
    const agent = await veteran(server, gpu.env);
    const folder = scratch();
    // Slurm gives a prolog nothing of the test's environment.
    const installAgent = (fault) => {
      const env = {
        ...gpu.env,
        FAKE_DRIVER_FAULT: `small-gpu,nvidia,${fault}`,
        CLFLEET_CONFIG: "/dev/null",
        CLFLEET_SYSROOT: folder,
        CLFLEET_LOCK_FILE: agent.lock,
        POCL_CACHE_DIR: built("tests/pocl-cache"),
        POCL_WORK_GROUP_SPECIALIZATION: 0,
      };
      const variables = Object.entries(env).map(([name, value]) => `${name}='${value}'`);
      const options = `--state-dir ${agent.folder} --profile quick --only launch.roundtrip`;
      script(folder, "clfleet-agent", `exec env ${variables.join(" ")} ${PLAIN_AGENT} "$@" ${options}`);
    };
    const PAGE = "docs/guides/gate-slurm-jobs.md";
    const reader = await terminal(t, {
      env: { PATH: `${folder}:${process.env.PATH}` },
      instead: {
        "/usr/share/doc/clfleet-agent": ROOT,
        "/etc/slurm": folder,
        "https://fleet.example.org:8470": server.url,
      },
    });
    installAgent("none");
    await reader.follow(PAGE, "Try the check", "Install the prolog");
    // The guide's check must not answer for the prolog's, as it would not an hour later.
    rmSync(join(agent.folder, "check-results.json"));
    const prolog = script(folder, "prolog", `PATH=${folder} exec ${folder}/clfleet-prolog`);
    const added = readFileSync(join(folder, "slurm.conf"), "utf8");
    const slurm = await startSlurm(t, [added.replace(`=${folder}/clfleet-prolog`, `=${prolog}`)]);
    await reader.type(`export SLURM_CONF=${slurm.env.SLURM_CONF}`);
    const resume = () => run(recipe("slurm/resume"), ["n1"], { ...slurm.env, PATH: folder });
    const mark = join(folder, "ran");

    installAgent("skip-some");
    const job = await slurm.ask("sbatch", "--parsable", "--wrap", `touch ${mark}`);
    const waits = async () => (await slurm.ask("squeue", "--noheader", "--format=%T")) === "PENDING";
    await until(async () => (await slurm.node()).startsWith("drained") && waits());
    assert.match(await slurm.node(), /^drained: CLFLEET CRITICAL - pci-0001:3b:00.0 .* wrong result/);
    await reader.follow(PAGE, "When a node is drained");
    assert.equal((await resume()).code, 1);
    assert.match(await slurm.node(), /^drained/);
    assert.equal(existsSync(mark), false);

    installAgent("none");
    // A busy server may close the finding later than the script waits for.
    await run(join(folder, "clfleet-agent"), ["run"]);
    await server.analysed();
    await reader.follow(PAGE, "Resume the node");
    // Slurm would let a requeued job wait for two minutes.
    await slurm.ask("scontrol", "update", `JobId=${job}`, "StartTime=now");
    await until(() => existsSync(mark));

    await slurm.ask("scontrol", "update", "NodeName=n1", "State=DRAIN", "Reason=new fans");
    assert.match((await resume()).stderr, /not drained by clfleet.*new fans/);
    assert.match(await slurm.node(), /^drain/);
  },
);
