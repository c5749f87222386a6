// Commands as benchmarks. The tools are simulated by scripts.
import assert from "node:assert/strict";
import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, before, describe, it } from "node:test";
import { Agent, byMetric, cards, faulty, INSTANT, simulatedGpu, simulatedLoad } from "../support/agent.js";
import { OUTPUTS, simulatedTool, SPEED } from "../support/commands.js";
import { assertExit, isAlive, PLAIN_AGENT, ROOT, scratch, until } from "../support/programs.js";
import { Server } from "../support/server.js";

const TWO_CARDS = { ...faulty("no-compiler,small-gpu,cards"), ...cards(2) };
const PASSED = "command.tool.passed";

const measure = (path, env = INSTANT, ...args) => new Agent().measure(["--benchmark", path, ...args], env);
const beside = (path, name) => join(dirname(path), name);
const values = ({ results }) => Object.fromEntries(results.map((r) => [r.metric, r.value ?? r.reason_code]));

/** The ids that a script has written to the file "ids". */
const idsOf = (path) =>
  existsSync(beside(path, "ids"))
    ? readFileSync(beside(path, "ids"), "utf8").trim().split(/\s+/).map(Number)
    : [];

async function assertFails(path, status, reason) {
  const { code, results } = await measure(path);
  assert.deepEqual(
    [code, results.map((r) => [r.metric, r.status, r.value])],
    [1, [[PASSED, status, undefined]]],
  );
  assert.match(results[0].reason, reason);
  return results[0];
}

describe("a command as a benchmark", () => {
  it("gives its metrics with their units, and gets its words with no shell and no token", async () => {
    const path = simulatedTool(
      `printf '[%s]' "$@" "$COLOUR" "$CLFLEET_TOKEN" >words; echo 'speed: 1.5e3'; echo '#3 ; took 20 msec/step' >&2`,
      {
        settings: `arguments = $HOME * "a  b" 'c"d' ;x {{1} {count} # why\nenvironment = COLOUR="dark red"`,
        rules: `${SPEED}[metric]\nname = Step {n}\nunit = {unit}\npattern = ^#(?<n>\\d) \\; took (?<value>\\d+) (?<unit>\\S+)\n`,
      },
    );
    const { code, results, stderr } = await measure(path, { ...INSTANT, CLFLEET_TOKEN: "secret" });
    assert.equal(code, 0, stderr);
    assert.deepEqual(
      results.map(({ metric, value, unit, better }) => [metric, value, unit, better]),
      [
        [PASSED, 1, "run", "higher"],
        ["command.tool.speed", 1500, "GB/s", "higher"],
        ["command.tool.step_3", 20, "ms/step", "lower"],
      ],
    );
    assert.equal(
      readFileSync(beside(path, "words"), "utf8"),
      `[$HOME][*][a  b][c"d][;x][{1}][1][dark red][]`,
    );
  });

  it("runs for each device, or once for the host, and only for those that it is meant for", async () => {
    const each = simulatedTool('echo "$2" >>calls; echo "speed: 1$1"', {
      settings: "arguments = {index} {pci}",
    });
    assert.deepEqual(
      (await measure(each, TWO_CARDS)).runs.map((run) => values(run)["command.tool.speed"]),
      [10, 11],
    );
    assert.equal(readFileSync(beside(each, "calls"), "utf8"), "0000:01:00.0\n0000:02:00.0\n");

    const once = simulatedTool('echo "$@" >>calls; echo "speed: 7"', {
      settings: "for = host\narguments = {count} {index}",
    });
    const speeds = (await measure(once, TWO_CARDS)).runs.map(({ results }) => results[1]);
    assert.deepEqual(
      speeds.map(({ value }) => value),
      [7, 7],
    );
    assert.equal(readFileSync(beside(once, "calls"), "utf8"), "2 0,1\n");
    assert.notEqual(
      (await measure(once)).results[1].method,
      speeds[0].method,
      "a fuller host has a series of its own",
    );

    for (const settings of ["devices = no such maker", "for = host\nleast-devices = 3"])
      assert.deepEqual(
        (await measure(simulatedTool("exit 1", { settings }), TWO_CARDS)).runs.map(values),
        Array(2).fill({ [PASSED]: "not_offered" }),
      );
  });

  it("output that does not match is a failure that shows the output, and never a zero", async () => {
    for (const [script, reason, rules] of [
      [
        "echo Licence expired; echo call us",
        /no line matches the \[metric\] in line 4 of tool\.ini; its output is: Licence expired \| call us$/,
      ],
      ["true", /no line matches.*it printed nothing/],
      ["echo speed: 0.00", /speed is 0, which is not a valid measurement/],
      ["echo speed: nan", /line 1: 'nan' is not a number/],
      ["echo speed: 1,234.5", /'1,234\.5' is not a number/],
      [
        "echo 1,234 GB/s",
        /'234' is only a part of the number/,
        SPEED.replace(/\^.*/, "(?<value>[\\d.]+) GB/s"),
      ],
      ["echo speed: 1.2e+06", /'1\.2' is only a part of the number/, SPEED.replace("\\S+", "[\\d.]+")],
      ["echo speed: 1; echo speed: 2", /line 2: .*but 1 GB\/s in line 1.*'take'/],
      ["echo speed: 1", /no line matches the \[pass\]/, `${SPEED}[pass]\npattern = ^PASSED`],
      ["echo speed: 1; echo Oops", /tool says: Oops/, `${SPEED}[fail]\npattern = "Oops"`],
      ["echo speed: 1; exit 3", /exited with code 3; its output is: speed: 1$/],
      ["echo speed: 1; kill -SEGV $$", /died of signal 11/],
      ["printf 'a\\0b\\377'", /its output is: a b\?$/],
      [
        "echo Using Other GPU; echo speed: 1",
        /ran on 'Other GPU', and not on this device/,
        `[context]\npattern = Using (?<model>.+)\n${SPEED}`,
      ],
    ])
      assert.equal(
        (await assertFails(simulatedTool(script, { rules }), "failed", reason)).reason_code,
        "error",
      );
    const missing = simulatedTool("");
    writeFileSync(beside(missing, "tool.sh"), "echo speed: 1 # only a shell would run this\n");
    await assertFails(missing, "failed", /cannot start \.\/tool\.sh: Exec format error/);
  });

  it("one that hangs, floods its output or leaves children is ended with all that it started, and reported", async () => {
    const child = "setsid sleep 1000 >/dev/null 2>&1 & echo $$ $! >ids; echo speed: 1";
    for (const [rest, settings, status, reason] of [
      [
        "trap '' TERM; sleep 1000",
        "timeout = 3s",
        "timeout",
        /took over its timeout of 3 s, and was ended; its output is: speed: 1/,
      ],
      ["exec yes flood", "", "failed", /printed over 16 MiB, and was ended; its output ends: .*flood/],
      ["exit 0", "", "failed", /left 1 process running, which the agent ended/],
    ]) {
      const path = simulatedTool(`${child}; ${rest}`, { settings });
      await assertFails(path, status, reason);
      assert.deepEqual(idsOf(path).map(isAlive), [false, false]);
    }
  });

  it("nothing outlives an agent that is killed", async () => {
    const path = simulatedTool("setsid sleep 1000 & echo $$ $! >ids.new; mv ids.new ids; sleep 1000");
    const running = new Agent().start(["run", "--benchmark", path], INSTANT);
    await until(() => idsOf(path).length === 2);
    running.kill("SIGKILL");
    await until(() => !idsOf(path).some(isAlive));
  });

  it("it is watched: its heat and errors are in the run, and it gives way to another's job", async (t) => {
    const gpu = simulatedGpu({ temperature: 40, computing: 0 });
    const report = (readings) => `printf '${readings}' >nvml.new; mv nvml.new ${gpu.env.FAKE_NVML}`;
    const hot = simulatedTool(
      `${report("temperature 77\\ncomputing 3\n")}; sleep 2; ${report("temperature 41\\ncomputing 0\n")}; echo speed: 1`,
    );
    const [run] = (await measure(hot, gpu.env)).runs;
    assert.deepEqual([run.health.temperature_c, run.disturbed, values(run)[PASSED]], [77, undefined, 1]);

    const [joined] = (await measure(simulatedTool(`${report("computing 1\n")}; echo speed: 1`), gpu.env))
      .runs;
    assert.deepEqual(
      [joined.disturbed, values(joined)],
      ["1 other process uses the device", { [PASSED]: "busy" }],
    );

    const never = simulatedTool("echo $$ >ids");
    const { runs } = await measure(never, { ...INSTANT, ...simulatedLoad(t, true).env });
    assert.deepEqual([values(runs[0]), idsOf(never)], [{ [PASSED]: "busy" }, []]);
  });

  it("a mistake in the manifest stops the run before it starts, with the file and the line", async () => {
    for (const [options, message] of [
      [{ settings: "argument = 1" }, /tool\.ini, line 3: .*did you mean 'arguments'/],
      [{ settings: "arguments = a | grep b" }, /line 3: '\|' needs a shell/],
      [{ settings: "arguments = {gpu}" }, /line 3: '\{gpu\}' is not a known name; there are \{index\}/],
      [{ settings: 'arguments = "a' }, /line 3: a quote is not closed/],
      [{ settings: "timeout = 5" }, /line 3: .*unit/],
      [{ settings: "for = node" }, /line 3: 'for' must be one of device, host/],
      [{ rules: SPEED.replace("\\S+)", "\\S+") }, /line 7: missing closing parenthesis/],
      [{ rules: SPEED.replace("?<value>", "") }, /line 4: a metric's pattern needs a group/],
      [{ rules: SPEED.replace("= speed", "= {size}") }, /line 4: '\{size\}' is not a known name/],
      [{ rules: `${SPEED}pattern = x` }, /line 8: 'pattern' is already given on line 7/],
      [{ rules: `${SPEED}[fail]\npattern = FAILED # why` }, /line 9: a pattern's line cannot have a comment/],
      [{ rules: "" }, /any output would pass/],
    ])
      assertExit(await measure(simulatedTool("", options)), 2, message);
    const open = simulatedTool("");
    chmodSync(open, 0o666);
    assertExit(await measure(open), 2, /anyone may change it/);
  });
});

describe("the shipped manifests", () => {
  /** Each run's values, with a script in place of the tool. */
  async function replay(name, output) {
    const shipped = readFileSync(join(ROOT, "commands", `${name}.ini`), "utf8");
    const path = simulatedTool("cat output", {
      name,
      rules: shipped.replace(/^(\[command\]|(program|folder|devices) =.*)$/gm, ""),
    });
    writeFileSync(beside(path, "output"), output);
    return (await measure(path, TWO_CARDS)).runs.map((run) =>
      Object.fromEntries(
        Object.entries(values(run)).map(([metric, value]) => [metric.replace(`command.${name}.`, ""), value]),
      ),
    );
  }

  it("nccl-tests gives both GPUs the host's figures", async () => {
    const figures = {
      passed: 1,
      "reduce.float.sum.time.1024": 16.98,
      "reduce.float.sum.busbw.1073741824": 235.26,
    };
    assert.deepEqual(await replay("nccl", OUTPUTS.nccl()), [figures, figures]);
    assert.deepEqual(
      await replay("nccl", OUTPUTS.nccl("235.26", "4 FAILED")),
      Array(2).fill({ passed: "wrong_result" }),
    );
  });

  it("nvbandwidth gives each GPU its column", async () => {
    const peer = "device_to_device_bidirectional_memcpy_read_ce.read1";
    assert.deepEqual(await replay("nvbandwidth", OUTPUTS.nvbandwidth()), [
      {
        passed: 1,
        "host_to_device_memcpy_ce.cpu0": 55.1,
        [`${peer}.gpu1`]: 371.02,
        "host_device_latency_sm.cpu0": 772.58,
      },
      {
        passed: 1,
        "host_to_device_memcpy_ce.cpu0": 27.5,
        [`${peer}.gpu0`]: 370.01,
        "host_device_latency_sm.cpu0": 780,
      },
    ]);
  });

  it("gpu-burn fails the GPU that is faulty, or that died and is called OK", async () => {
    const first = { passed: 1, "speed.floats": 51358 };
    const burn = (...changes) => replay("gpu-burn", OUTPUTS["gpu-burn"](...changes));
    assert.deepEqual(await burn(), [first, { passed: 1, "speed.floats": 51000 }]);
    assert.deepEqual(await burn(undefined, "FAULTY"), [first, { passed: "wrong_result" }]);
    assert.deepEqual(await burn("-1 (51000"), [first, { passed: "error" }]);
  });

  it("BabelStream counts for the device that it names", async () => {
    const [{ name }] = JSON.parse((await new Agent().command(["devices", "--json"], TWO_CARDS)).stdout);
    const [first] = await replay("babelstream", OUTPUTS.babelstream(name));
    assert.deepEqual(first, {
      passed: 1,
      "copy.opencl.double.268.4_mb": 2830478,
      "triad.opencl.double.268.4_mb": 2973706,
    });
    assert.deepEqual((await replay("babelstream", OUTPUTS.babelstream("Another GPU")))[0], {
      passed: "error",
    });
  });
});

describe("commands in a fleet", () => {
  const server = new Server();
  before(() => server.start());
  after(() => server.stop());

  /** Its figure scatters by 0.4% from run to run. */
  const dropIn = (speed, name) => {
    const folder = scratch();
    const script = `echo >>calls; n=$(wc -l <calls); echo "speed: $(cat speed).$((n * 7 % 10))"`;
    simulatedTool(script, { folder, name, settings: "for = host" });
    writeFileSync(join(folder, "speed"), String(speed));
    return { folder, args: ["--benchmark-dir", folder, "--only", `command.${name}.*`] };
  };
  const findings = async (metric) => {
    await server.analysed();
    return server.items(`/api/v1/findings?metric=${metric}`);
  };

  it("daemons run it on their schedule, and the slow host among eight becomes the one finding", async (t) => {
    const hosts = [];
    for (let i = 0; i < 8; i++) {
      const agent = await Agent.enrolledAt(server);
      agent.program = i === 0 ? agent.program : PLAIN_AGENT;
      const { folder, args } = dropIn(i === 5 ? 170 : 233 + (i % 3), "net");
      const daemon = agent.daemon(t, [...args, "--interval", "1s"], TWO_CARDS);
      const runs = () => server.items(`/api/v1/runs?host=${agent.name}`);
      await until(async () => (await runs()).length >= 6);
      await daemon.stop();
      const signed = await server.read(`/api/v1/runs/${(await runs())[2].id}/signed`);
      assert.match(signed.text, /schedule/);
      hosts.push({ agent, folder, args });
    }
    await server.succeed("verify");
    const found = await findings("command.net.*");
    assert.deepEqual(
      found.map(({ kind, state, hosts, devices, signals }) => [kind, state, hosts, devices, signals[0].host]),
      [["outlier", "open", 1, 2, hosts[5].agent.name]],
    );

    const check = ({ agent, args }) => agent.command(["check", "--refresh", ...args], TWO_CARDS);
    assert.match((await check(hosts[0])).stdout, /^CLFLEET OK/);
    writeFileSync(join(hosts[0].folder, "speed"), "100");
    const slow = await check(hosts[0]);
    assert.match(slow.stdout, /CRITICAL - .*command\.net\.speed is 5\d\.\d% slower/);
  });

  it("a failure is a finding with the output, until the command passes again", async () => {
    const agent = await Agent.enrolledAt(server);
    const { folder, args } = dropIn("none", "disk");
    await agent.measure(args, INSTANT);
    const [{ kind, evidence, cause }] = await findings("command.disk.*");
    assert.deepEqual([kind, cause], ["failure", "unknown"]);
    assert.match(evidence, /its output is: speed: none\.7/);
    writeFileSync(join(folder, "speed"), "5");
    for (let i = 0; i < 3; i++)
      assert.equal(byMetric((await agent.measure(args, INSTANT)).results)["command.disk.passed"].value, 1);
    assert.deepEqual(await findings("command.disk.*"), []);
  });

  it("the server can ask for a host's own command by a metric, and for nothing else", async (t) => {
    const agent = await Agent.enrolledAt(server);
    const { folder } = dropIn(5, "asked");
    agent.daemon(t, ["--benchmark-dir", folder, "--only", "launch.roundtrip"], INSTANT);
    await until(async () => (await server.items(`/api/v1/runs?host=${agent.name}`)).length > 0);
    const outside = simulatedTool("echo $$ >ids");
    await server.act("requests", { host: agent.name, metrics: [outside, "command.asked.speed"] });
    await until(
      async () =>
        (await server.items(`/api/v1/latest?host=${agent.name}&metric=command.asked.speed`)).length > 0,
    );
    assert.deepEqual(idsOf(outside), []);
  });
});
