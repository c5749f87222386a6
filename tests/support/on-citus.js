// Runs a command while a Citus cluster holds the database of every `new Server()`.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { NO_CITUS, startCitus } from "./citus.js";

if (NO_CITUS) {
  console.log(`Skipped: ${NO_CITUS}.`);
} else {
  const endings = [];
  const nodes = await startCitus(
    { after: (ending) => endings.push(ending) },
    "fsync=off",
    "citus.recover_2pc_interval=1min",
  );
  const env = { ...process.env, TEST_CITUS_PORTS: nodes.map(({ port }) => port).join() };
  [process.exitCode] = await once(
    spawn(process.argv[2], process.argv.slice(3), { env, stdio: "inherit" }),
    "exit",
  );
  for (const ending of endings) await ending();
}
