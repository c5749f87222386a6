// What an idle daemon costs, with its default settings, after a run of this machine's real drivers.
import { readFileSync, writeFileSync } from "node:fs";
import { rootCertificates } from "node:tls";
import { setTimeout as sleep } from "node:timers/promises";
import { built, PLAIN_SERVER, scratch, start, succeed, until } from "../support/programs.js";
import { relay, selfSigned } from "../support/relay.js";
import { Server } from "../support/server.js";

const AGENT = built("clfleet-agent");
const IDLE_S = 270; // at least two check-ins
const SETTLE_S = 40; // the early ones after a run
const MOST_MIB = 15;
const MOST_PERCENT = 0.1;
const ENV = { CLFLEET_SYSROOT: undefined, OCL_ICD_VENDORS: undefined };

const proc = (pid, file) => readFileSync(`/proc/${pid}/${file}`, "utf8");
const residentMib = (pid) => /VmRSS:\s*(\d+)/.exec(proc(pid, "status"))[1] / 1024;

/** Of all its threads and children, in ticks of 10 ms. */
function cpuSeconds(pid) {
  const fields = proc(pid, "stat").split(") ")[1].split(" ");
  return fields.slice(11, 15).reduce((sum, ticks) => sum + ticks / 100, 0);
}

const endings = [];
// Three hosts on one busy CPU can differ enough for the server to ask for a re-run, which is no idling.
const server = await new Server(undefined, PLAIN_SERVER).start(["--reruns", "0"], {}, { timeout: undefined });

async function startDaemon(name, url, ...args) {
  const state = ["--state-dir", scratch()];
  await succeed(AGENT, [
    "enroll",
    "--server",
    url,
    "--token",
    await server.token("enroll"),
    "--host",
    name,
    ...state,
    ...args,
  ]);
  const daemon = start(AGENT, ["daemon", "--profile", "quick", "--force", ...state], ENV, {
    timeout: undefined,
  });
  endings.push(() => daemon.kill("SIGTERM"));
  await until(() => /Uploaded/.test(daemon.stderr));
  return { name, pid: daemon.pid, mib: 0 };
}

try {
  const certificate = await selfSigned();
  const front = await relay({ after: (ending) => endings.push(ending) }, server, { certificate });
  // As long a list as the system's, which a public certificate is checked against.
  const bundle = `${scratch()}/bundle.pem`;
  writeFileSync(bundle, [certificate.cert, ...rootCertificates].join("\n"));
  const daemons = [
    await startDaemon("HTTP", server.url),
    await startDaemon("HTTPS, a private CA", front.url, "--ca-file", certificate.file),
    await startDaemon(`HTTPS, ${rootCertificates.length + 1} CAs`, front.url, "--ca-file", bundle),
  ];
  await sleep(1000 * SETTLE_S);
  for (const daemon of daemons) daemon.cpuBefore = cpuSeconds(daemon.pid);
  for (let second = 0; second < IDLE_S; second++, await sleep(1000))
    for (const daemon of daemons) daemon.mib = Math.max(daemon.mib, residentMib(daemon.pid));

  const libraries = JSON.parse(await succeed(AGENT, ["devices", "--json"], ENV)).map(
    ({ library }) => library.split(".so")[0],
  );
  console.log(
    `An idle daemon over ${IDLE_S} s. Targets: ${MOST_MIB} MiB, ${MOST_PERCENT}% of a core, no driver.`,
  );
  for (const { name, pid, mib, cpuBefore } of daemons) {
    const percent = (100 * (cpuSeconds(pid) - cpuBefore)) / IDLE_S;
    const drivers = libraries.filter((library) => proc(pid, "maps").includes(library));
    const isMet = mib <= MOST_MIB && percent <= MOST_PERCENT && drivers.length === 0;
    console.log(
      `${name.padEnd(22)}${mib.toFixed(1)} MiB  ${percent.toFixed(3)}%  ${drivers.join() || "no driver"}  ${isMet ? "met" : "MISSED"}`,
    );
    if (!isMet) process.exitCode = 1;
  }
} finally {
  for (const ending of endings) ending();
  await server.stop();
}
