// Simulated tools, and manifests that run them.
import { chmodSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "./programs.js";

export const SPEED = `[metric]
name = speed
unit = GB/s
pattern = ^speed: (?<value>\\S+)
`;

/** Saves a shell script and a manifest that runs it, and gives the manifest's path. */
export function simulatedTool(
  script,
  { settings = "", rules = SPEED, name = "tool", folder = scratch() } = {},
) {
  writeFileSync(join(folder, `${name}.sh`), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const path = join(folder, `${name}.ini`);
  writeFileSync(path, `[command]\nprogram = ./${name}.sh\n${settings}\n${rules}`);
  chmodSync(path, 0o644);
  return path;
}

/** In the forms that the tools' sources print; the figures are simulated. */
export const OUTPUTS = {
  nccl: (busbw = "235.26", end = "0 OK") => `# nccl-tests version 2.17.6 nccl-headers=22807 nccl-library=22807
# Collective test starting: reduce_perf
# nThread 1 nGpus 2 minBytes 1024 maxBytes 1073741824 step: 32(factor) warmup iters: 1 iters: 20 agg iters: 1 validation: 1
#  Rank  0 Group  0 Pid   1092 on         vm device  0 [0000:00:06] Simulated GPU
#  Rank  1 Group  0 Pid   1092 on         vm device  1 [0000:00:07] Simulated GPU
#       size         count      type   redop    root     time   algbw   busbw  #wrong     time   algbw   busbw  #wrong
        1024           256     float     sum       0    16.98    0.06    0.06       0    17.51    0.06    0.06       0
vm:1092:1092 [0] NCCL INFO Connected all rings
  1073741824     268435456     float     sum       0  1.2e+07  134.44  ${busbw}       0   4564.0  134.30  235.03       0
# Out of bounds values : ${end}
# Avg bus bandwidth    : 117.66
`,
  nvbandwidth: () => `nvbandwidth Version: v0.8
Driver Version: 580.1
Device 0: Simulated GPU (00000000:00:06)
Device 1: Simulated GPU (00000000:00:07)

Running host_to_device_memcpy_ce.
memcpy CE CPU(row) -> GPU(column) bandwidth (GB/s)
           0         1
 0     55.10     27.50

SUM host_to_device_memcpy_ce 82.60

Running device_to_device_bidirectional_memcpy_read_ce.
memcpy CE GPU(row) <-> GPU(column) Read1 bandwidth (GB/s)
           0         1
 0       N/A    370.01
 1    371.02       N/A

SUM device_to_device_bidirectional_memcpy_read_ce_read1 741.03

Running host_device_latency_sm.
memory latency SM CPU(row) <-> GPU(column) (ns)
           0         1
 0    772.58    780.00

SUM host_device_latency_sm 1552.58
`,
  "gpu-burn": (second = "900 (51000", verdict = "OK") => `GPU 0: Simulated GPU (UUID: GPU-0)
GPU 1: Simulated GPU (UUID: GPU-1)
\r10.0%  proc'd: 0 (0 Gflop/s) - 0 (0 Gflop/s)   errors: 0 - 0   temps: 38 C - 36 C \r100.0%  proc'd: 905 (51358 Gflop/s) - ${second} Gflop/s)   errors: 0 - 0   temps: 70 C - 71 C 
Initialized device 0 with 81079 MB of memory (80456 MB available, using 72411 MB of it), using FLOATS

Tested 2 GPUs:
\tGPU 0: OK
\tGPU 1: ${verdict}
`,
  babelstream: (model = "Simulated GPU") => `BabelStream
Version: 5.0
Implementation: OpenCL
Precision: double
Array size: 268.4 MB (=0.3 GB)
Using OpenCL device ${model}
Driver: 580.1
Function    MBytes/sec  Min (sec)   Max         Average     
Copy        2830478.123 0.00019     0.00020     0.00019     
Triad       2973706.000 0.00027     0.00028     0.00027     
`,
};
