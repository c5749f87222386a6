// Starts programs in an environment that holds nothing of the user's own settings.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { mkdtempSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

export const ROOT = fileURLToPath(new URL("../..", import.meta.url));
export const IS_ROOT = process.getuid() === 0;
export const built = (path) => join(process.env.TEST_BUILD, path);
export const AGENT = built("sanitize/clfleet-agent");
export const SERVER = built("sanitize/clfleet-server");
/** For tests that compile many kernels, which takes twice as long under the sanitizers. */
export const PLAIN_AGENT = built("clfleet-agent");
/** For large fleets. */
export const PLAIN_SERVER = built("clfleet-server");

/** Only there to end a test that hangs; no test measures time against it. */
const PATIENCE_MS = 300_000;

/** Gone when the test file ends: all files' clusters together would fill a /tmp that is in memory. */
export function scratch() {
  scratches.push(mkdtempSync(join(process.env.TEST_SCRATCH, "t")));
  return scratches.at(-1);
}
const scratches = [];
process.on("exit", () => spawnSync("rm", ["-rf", ...scratches]));

const VENDORS = "/etc/OpenCL/vendors";
const poclIcd = join(
  VENDORS,
  readdirSync(VENDORS).find((name) => name.includes("pocl")),
);
export const POCL = readFileSync(poclIcd, "utf8").trim();

const reports = `log_path=${process.env.TEST_SCRATCH}/sanitizer/report`;
export const ENVIRONMENT = {
  PATH: process.env.PATH,
  HOME: scratch(),
  TMPDIR: scratch(),
  CLFLEET_CONFIG: "/dev/null",
  // No sensor and no load of this machine's, and no waiting for an agent that is not the test's.
  CLFLEET_SYSROOT: scratch(),
  CLFLEET_LOCK_FILE: join(scratch(), "lock"),
  CLFLEET_POSTGRES_BIN: process.env.CLFLEET_POSTGRES_BIN,
  OCL_ICD_VENDORS: poclIcd,
  POCL_CACHE_DIR: built("tests/pocl-cache"),
  POCL_WORK_GROUP_SPECIALIZATION: "0", // or each group size that tuning tries is compiled anew
  // LLVM replaces the signal stack, which ASan then fails to free. And up to GCC 13, the leak check crashes
  // when a driver's thread-local block happens to lie 16 bytes into a page, unless it leaves those alone.
  // A quarantine of 16 MiB holds thousands of our blocks; the usual 256 mostly costs page faults for the compiler's.
  ASAN_OPTIONS: `${reports}:use_sigaltstack=0:intercept_tls_get_addr=0:quarantine_size_mb=16`,
  UBSAN_OPTIONS: `${reports}:print_stacktrace=1`,
  LSAN_OPTIONS: `suppressions=${ROOT}/tests/support/leaks.supp:print_suppressions=0`,
};

const underWay = new Set();

/** `stdout` and `stderr` grow as it runs; `ended` gives them with the exit code. */
export function start(program, args, env = {}, options = {}) {
  const child = spawn(program, args, {
    env: { ...ENVIRONMENT, ...env },
    stdio: ["ignore", "pipe", "pipe"],
    timeout: PATIENCE_MS,
    ...options,
  });
  const running = {
    pid: child.pid,
    command: [program, ...args].join(" "),
    stdout: "",
    stderr: "",
    over: false,
    kill: (signal) => child.kill(signal),
  };
  for (const name of ["stdout", "stderr"])
    child[name].setEncoding("utf8").on("data", (text) => (running[name] += text));
  running.ended = new Promise((resolve, reject) => {
    child.on("error", reject);
    child.on("close", (code) => {
      running.over = true;
      underWay.delete(running);
      resolve({ code, stdout: running.stdout, stderr: running.stderr });
    });
  });
  underWay.add(running);
  return running;
}

export const run = (...args) => start(...args).ended;

/** The output of a program that must succeed. */
export async function succeed(...args) {
  const { code, stdout, stderr } = await run(...args);
  assert.equal(code, 0, stderr + stdout);
  return stdout;
}

/** A wait in vain gives the logs of the programs that were running when it began. */
export async function until(condition) {
  const witnesses = [...underWay];
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(20)) {
    const value = await condition();
    if (value) return value;
  }
  const logs = witnesses.map(({ command, stderr }) => `\n${command}\n${stderr.slice(-2000)}`);
  assert.fail(`never happened: ${condition}${logs.join("")}`);
}

/** The first group of `pattern`, once a running program has printed it. */
export async function printed(running, pattern) {
  const find = () => pattern.exec(running.stdout + running.stderr)?.[1];
  await until(() => find() || running.over);
  return find() ?? assert.fail(`ended without printing ${pattern}:\n${running.stdout}${running.stderr}`);
}

export function isAlive(pid) {
  try {
    return !/^\d+ \(.*\) Z/.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export function assertExit(outcome, code, pattern) {
  assert.match(outcome.stderr, pattern);
  assert.equal(outcome.code, code, outcome.stderr);
}
