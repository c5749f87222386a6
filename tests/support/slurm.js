// A real slurmctld and slurmd with one node, n1. They need root.
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { run, scratch, start, until } from "./programs.js";

async function freePorts(count) {
  const servers = Array.from({ length: count }, () => createServer().listen(0, "127.0.0.1"));
  await Promise.all(servers.map((server) => once(server, "listening")));
  const ports = servers.map((server) => server.address().port);
  await Promise.all(servers.map((server) => once(server.close(), "close")));
  return ports;
}

/** `settings` are further lines of slurm.conf. It ends with the test `t`. */
export async function startSlurm(t, settings) {
  const folder = scratch();
  const [controllerPort, nodePort] = await freePorts(2);
  const env = { SLURM_CONF: join(folder, "slurm.conf"), PATH: `${process.env.PATH}:/usr/sbin` };
  const lines = [
    "ClusterName=test",
    "SlurmctldHost=localhost(127.0.0.1)",
    `SlurmctldPort=${controllerPort}`,
    `SlurmdPort=${nodePort}`,
    "CommunicationParameters=NoInAddrAny,NoCtldInAddrAny",
    "AuthType=auth/none",
    "CredType=cred/none",
    "ProctrackType=proctrack/linuxproc",
    `StateSaveLocation=${folder}`,
    `SlurmdSpoolDir=${folder}`,
    `SlurmctldPidFile=${folder}/slurmctld.pid`,
    `SlurmdPidFile=${folder}/slurmd.pid`,
    "NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1",
    "PartitionName=all Nodes=n1 Default=YES",
    ...settings,
  ];
  writeFileSync(env.SLURM_CONF, `${lines.join("\n")}\n`);
  // Each listens on the address of its host's name, so it gets a name whose address is the loopback's.
  for (const daemon of ["slurmctld -D", "slurmd -D -N n1"]) {
    const running = start("unshare", ["--uts", "sh", "-c", `hostname localhost && exec ${daemon}`], env);
    t.after(() => (running.kill("SIGTERM"), running.ended));
  }
  const ask = async (program, ...args) => (await run(program, args, env, { cwd: folder })).stdout.trim();
  const node = () => ask("sinfo", "--noheader", "--format=%T: %E");
  await until(async () => (await node()).startsWith("idle:"));
  return { env, ask, node };
}
