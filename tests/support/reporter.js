// A line a test. The outcomes are kept for totals.js.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { inspect } from "node:util";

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
  writeFileSync(
    join(process.env.TEST_SCRATCH, `${process.pid}.outcome`),
    JSON.stringify({ passed, skipped, failures }),
  );
}
