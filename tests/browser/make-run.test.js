import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, it } from "node:test";
import { launchBrowser, tableOf, visit } from "../support/browser.js";
import { built, printed, ROOT, scratch, start } from "../support/programs.js";

describe("make run", () => {
  const folder = scratch();
  let browser;
  before(async () => (browser = await launchBrowser()));
  after(() => browser?.close());

  /** Follows the link, then presses Ctrl-C: a signal to the whole group that this test started. */
  async function runAndLook(env) {
    // "all" is already built, and npm must not be asked for anything here.
    const args = ["-C", ROOT, "run", "SUBMAKE=true", `BUILD=${built("")}`, `RUN_DIR=${folder}`];
    const running = start(
      "make",
      args,
      { CLFLEET_LISTEN: "127.0.0.1:0", CLFLEET_PROFILE: "quick", ...env },
      { detached: true },
    );
    try {
      const { page, problems } = await visit(browser, await printed(running, /(http:\S+#token=\S+)\n/));
      await page.getByText("Latest run").waitFor();
      await page.goto(new URL("?view=device&id=1", page.url()).href);
      // Analysis follows an upload within seconds.
      while (!(await page.evaluate(async () => (await (await fetch("api/v1/summary")).json()).is_analysed)))
        await page.waitForTimeout(200);
      await page.reload();
      return {
        rows: await tableOf(page, "Every metric"),
        runs: await tableOf(page, "Runs"),
        problems,
        stdout: running.stdout,
      };
    } finally {
      if (!running.over) process.kill(-running.pid, "SIGINT");
      await running.ended;
    }
  }

  it("measures, stores, and prints a link to a page with the same numbers; a second start keeps them", async () => {
    const { rows, problems, stdout } = await runAndLook({
      CLFLEET_ONLY: "m*.read,m*.write",
      CLFLEET_DATABASE: "host=/nonexistent",
    });
    const measured = stdout.match(/(?<=^ +memory\.\w+ +)[\d.]+(?= GB\/s)/gm).map(Number);
    const shown = rows.map((row) => parseFloat(row[2].replace(",", "")));
    assert.deepEqual([rows.length, measured.length, problems], [2, 2, []]);
    // Each side rounds to four digits or more, from its own copy of the value.
    measured.forEach((value, i) => assert.ok(Math.abs(shown[i] / value - 1) < 0.002, `${shown} ${measured}`));
    assert.ok(!existsSync(join(folder, "server/postgres/data/postmaster.pid")));

    const again = await runAndLook({ CLFLEET_ONLY: "memory.read" });
    assert.deepEqual([again.runs.length, again.rows[1][2]], [2, rows[1][2]]);
  });
});
