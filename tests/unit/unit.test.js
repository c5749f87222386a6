// Runs the cmocka tests and reports each one, so that they count in the total.
import assert from "node:assert/strict";
import { describe, it } from "node:test";
import { built, run } from "../support/programs.js";

const { code, stdout, stderr } = await run(built("sanitize/tests/unit"), [], {
  CMOCKA_MESSAGE_OUTPUT: "TAP",
});
const outcomes = [...stdout.matchAll(/^(ok|not ok) \d+ - (\w+)\n((?:# .*\n)*)/gm)];

describe("unit", () => {
  for (const [, verdict, name, detail] of outcomes)
    it(name.replaceAll("_", " "), () => assert.equal(verdict, "ok", detail));

  it("ran to the end", () => {
    assert.equal(outcomes.length, Number(/^1\.\.(\d+)/m.exec(stdout)?.[1]), stderr);
    assert.equal(code, 0, stderr);
  });
});
