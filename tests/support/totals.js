// The failures of every lane again, and the totals. A sanitizer's report is a failure too: one from a worker or a
// stopping server would otherwise pass unseen.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const contents = (folder, suffix) =>
  readdirSync(folder)
    .filter((name) => name.endsWith(suffix))
    .map((name) => readFileSync(join(folder, name), "utf8"));

const outcomes = contents(process.env.TEST_SCRATCH, ".outcome").map((text) => JSON.parse(text));
const total = (name) => outcomes.reduce((sum, outcome) => sum + outcome[name], 0);
const failures = [
  ...outcomes.flatMap((outcome) => outcome.failures),
  // A child that the agent kills during its leak check can leave an empty file, or only the checker's note that it is gone.
  ...contents(join(process.env.TEST_SCRATCH, "sanitizer"), "")
    .filter((report) => !/^(==\d+==Unable to get registers from thread \d+\.\n)*$/.test(report))
    .map((report) => `sanitizer\n${report}`),
];
for (const failure of failures) console.log(`\nFAILED: ${failure}`);
console.log(
  `\n${total("passed")} passed, ${failures.length} failed${total("skipped") ? `, ${total("skipped")} skipped` : ""}`,
);
if (failures.length > 0 || total("passed") === 0) process.exitCode = 1;
