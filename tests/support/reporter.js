// A line a test, the failures again at the end, and the totals. A sanitizer's report is a failure too:
// one from a worker or a stopping server would otherwise pass unseen.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";

function sanitizerReports() {
  const folder = join(process.env.TEST_SCRATCH, "sanitizer");
  return readdirSync(folder).map((name) => `sanitizer ${name}\n${readFileSync(join(folder, name), "utf8")}`);
}

export default async function* report(events) {
  const failures = [];
  let passed = 0;
  let skipped = 0;
  for await (const { type, data } of events) {
    const isSuite = data.details?.type === "suite";
    if (type === "test:stderr" || type === "test:stdout") yield data.message;
    else if (type === "test:start" && data.nesting === 0) yield `${data.name}\n`;
    else if (type === "test:pass" && data.skip) {
      skipped++;
      yield `  skip ${data.name}: ${data.skip}\n`;
    } else if (type === "test:pass" && !isSuite) {
      passed++;
      yield `  ok   ${data.name} (${(data.details.duration_ms / 1000).toFixed(1)} s)\n`;
    } else if (type === "test:fail" && data.details.error.failureType !== "subtestsFailed") {
      failures.push(`${data.name}\n${inspect(data.details.error.cause ?? data.details.error)}`);
      yield `  FAIL ${data.name}\n`;
    }
  }
  failures.push(...sanitizerReports());
  for (const failure of failures) yield `\nFAILED: ${failure}\n`;
  if (failures.length > 0 || passed === 0) process.exitCode = 1;
  yield `\n${passed} passed, ${failures.length} failed${skipped ? `, ${skipped} skipped` : ""}\n`;
}
