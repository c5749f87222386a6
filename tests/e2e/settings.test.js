import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, it } from "node:test";
import { Agent, faulty } from "../support/agent.js";
import { AGENT, assertExit, run, scratch, SERVER, succeed } from "../support/programs.js";

function configured(content) {
  const path = join(scratch(), "agent.ini");
  writeFileSync(path, content);
  return { CLFLEET_CONFIG: path };
}

describe("flags, variables and the INI file", () => {
  const agent = new Agent();
  const measure = (env, ...args) => agent.measure(args, { ...faulty("no-compiler"), ...env });
  const profile = async (...args) => {
    const { runs, stderr } = await measure(...args);
    return runs[0]?.context.profile ?? stderr;
  };

  it("a flag beats a variable, which beats the file, which beats the default", async () => {
    const file = configured("profile = quick\n");
    assert.equal(await profile({}), "standard");
    assert.equal(await profile(file), "quick");
    assert.equal(await profile({ ...file, CLFLEET_PROFILE: "thorough" }), "thorough");
    assert.equal(await profile({ ...file, CLFLEET_PROFILE: "thorough" }, "--profile=standard"), "standard");
  });

  it("a list from a stronger source replaces a weaker one's", async () => {
    const file = configured("only = memory.read\nonly = memory.copy\n");
    const metrics = async (...args) => (await measure(file, ...args)).results.map((result) => result.metric);
    assert.deepEqual(await metrics(), ["memory.read", "memory.copy"]);
    assert.deepEqual(await metrics("--only", "*triad"), ["memory.triad"]);
  });

  it("the file may be written as people and Windows write it", async () => {
    for (const content of [
      "\ufeff[Agent]\r\nPROFILE = Quick\r\n",
      "timeout = 60\n   profile=quick   ",
      "profile\u00a0=\u00a0quick\n",
      "no_upload: yes\rprofile: quick\r",
      '# why\nprofile = "quick"  # a remark\n',
      "host=;not a remark\nprofile = quick\n",
      "profile = quick ; a remark\n[server]\nlisten = 127.0.0.1:1\n",
      `host = ${"x".repeat(1000)}\nprofile = 'quick'\n`,
    ])
      assert.equal(await profile(configured(content)), "quick", JSON.stringify(content));
  });

  it("a long line is read whole, and one line may hold several labels", async () => {
    const note = "n".repeat(250);
    const labelsOf = async (line) => {
      const novice = new Agent();
      const outcome = await novice.command(
        ["enroll", "--offline"],
        configured(`# ${note}\nlabel = ${line}\n`),
      );
      return outcome.code
        ? outcome.stderr
        : JSON.parse(/\{.*/.exec(readFileSync(novice.files("spool")[0], "utf8"))[0]).labels;
    };
    assert.deepEqual(await labelsOf(`a=b, c=d;room=2, west,note=${note}`), {
      a: "b",
      c: "d",
      room: "2, west",
      note,
    });
    assert.match(await labelsOf("a=b c=d"), /may be one label or several/);
  });

  it("a mistake in the file names the line and the cause", async () => {
    for (const [content, message] of [
      ["\nprofil = quick\n", /agent\.ini, line 2: unknown option 'profil'; did you mean 'profile'/],
      ["profile quick\n", /line 1: expected 'name = value'/],
      ["[agnet]\nprofile = quick\n", /line 2: unknown section \[agnet\]/],
      ["profile = quick\nprofile = thorough\n", /line 2: 'profile' is given twice/],
      ["retune = maybe\n", /line 1: 'retune' must be true or false/],
      [`host = ${"x".repeat(5000)}\n`, /line 1: longer than/],
      [Buffer.from("\ufeffprofile = quick\n", "utf16le"), /UTF-16/],
      [Buffer.from("host = caf\xe9\n", "latin1"), /line 1: .*not UTF-8/],
    ])
      assertExit(await measure(configured(content)), 2, message);
    assertExit(await measure({ CLFLEET_CONFIG: "/nonexistent.ini" }), 1, /cannot read \/nonexistent\.ini/);
  });

  it("a mistake on the command line exits 2 and names the cause", async () => {
    const enroll = ["enroll", "--token", "t", "--server"];
    for (const [args, message] of [
      [["rnu"], /unknown command 'rnu'; did you mean 'run'/],
      [["enrol"], /did you mean 'enroll'/],
      [["run", "--STATE", "x"], /did you mean 'state-dir'/],
      [["run", "-device", "gpu"], /two dashes.*did you mean 'device'/],
      [["run", "--devise", "gpu"], /did you mean 'device'/],
      [["run", "gpu"], /unexpected argument 'gpu'/],
      [["run", "--token", "t"], /'run' does not take --token/],
      [["run", "--profile"], /'profile' needs a value/],
      [["run", "--profile", "fast"], /quick, standard or thorough/],
      [
        ["run", "--only", "memory.read,memory.raed"],
        /'memory\.raed' matches no metric; did you mean 'memory\.read'/,
      ],
      [["run", "--timeout", "0"], /'timeout' must be a whole number from 1/],
      [["run", "--buffer-mib", "100"], /power of two/],
      [["enroll", "--token", "t"], /needs --server/],
      [[...enroll, "127.0.0.1:1"], /'server' must be a URL/],
      [[...enroll, "http://127.0.0.1:1", "--label", "rack"], /KEY=VALUE/],
      [["enroll", "--server", "http://127.0.0.1:1", "--token", "a\r\nX: y"], /line break/],
    ])
      assertExit(await agent.command(args), 2, message);
    assertExit(await run(SERVER, ["serve", "--listen", "8470"]), 2, /HOST:PORT/);
    assertExit(await run(SERVER, ["token"]), 2, /'token create' or 'token list' or 'token revoke'/);
    assertExit(await run(SERVER, ["token", "craete"]), 2, /did you mean 'token create'/);
    assertExit(
      await agent.command(["status"], { CLFLEET_STATEDIR: "x" }),
      0,
      /CLFLEET_STATEDIR is ignored; did you mean CLFLEET_STATE_DIR/,
    );
  });

  it("every command has help with an example, and both programs a version", async () => {
    for (const program of [AGENT, SERVER]) {
      assert.match(await succeed(program, ["--version"]), /^clfleet-\w+ \d+\.\d+\.\d+\n$/);
      const commands = (await succeed(program, ["--help"])).match(/(?<=^ {2})[a-z]+( [a-z]+)?(?= {2})/gm);
      for (const command of commands)
        assert.match(
          await succeed(program, [...command.split(" "), "--help"]),
          new RegExp(`Example: clfleet-\\w+ ${command} \\S`),
        );
    }
  });
});
