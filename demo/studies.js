// Simulated results with curves. Each takes a device's figures on that day: memory and link in GB/s, compute in GFLOP/s.
const powers = (base, from, to) => Array.from({ length: to - from + 1 }, (_, i) => base ** (from + i));
const axis = (label, unit = "", scale = "log") => ({ label, unit, scale });
const short = (value) => Number(value.toPrecision(4));
const line = (name, xs, y) => ({ name, points: xs.map((x) => [x, short(y(x))]) });

function study(metric, unit, value, description, note, curve) {
  const better = ["ns", "us", "items", "FLOP/B"].includes(unit) ? "lower" : "higher";
  return {
    metric,
    unit,
    better,
    value: Number(value.toPrecision(6)),
    description,
    notes: [note],
    curves: [{ kind: "line", ...curve }],
  };
}

function latency({ memory }, random) {
  const far = (240 + 300_000 / memory) * (1 + 0.003 * random.normal());
  const at = (bytes) => (bytes <= 2 ** 17 ? 21 : bytes <= 2 ** 24 ? 145 : far) * (1 + 0.01 * random.normal());
  return study(
    "memory.latency",
    "ns",
    far,
    "One dependent load from device memory.",
    `A load takes about 21 ns up to 128 KiB, 145 ns up to 16 MiB, and ${Math.round(far)} ns beyond.`,
    {
      title: "Latency by size",
      x: axis("size", "bytes"),
      y: axis("latency", "ns"),
      series: [line("latency", powers(2, 12, 29), at)],
    },
  );
}

function chunks({ memory }, random) {
  const numbers = Array.from({ length: 24 }, (_, i) => i + 1);
  return study(
    "memory.chunks",
    "GB/s",
    0.94 * memory,
    "Filling many buffers of 256 MiB, each on its own.",
    "Memory is steady once it is in use: warm, every chunk is as fast as the others. Cold, a chunk's first fill is slower.",
    {
      title: "Bandwidth by chunk",
      x: axis("chunk", "", "linear"),
      y: axis("bandwidth", "GB/s", "linear"),
      series: [
        line("warm", numbers, () => memory * (0.94 + 0.004 * random.normal())),
        line("cold", numbers, (n) => memory * (n === 1 ? 0.05 : random.uniform(0.24, 0.3))),
      ],
    },
  );
}

function pipeline({ link }) {
  const [upload, kernel, wait] = [6400 / link, 70, 60];
  const cycle = 3 * upload + kernel + wait;
  const spans = (offset, length, label) =>
    Array.from({ length: 12 }, (_, i) => Math.floor(i / 3) * cycle + (i % 3) * upload + offset).map(
      (start) => [short(start), short(start + length - 4), label],
    );
  return study(
    "pipeline.two_queues",
    "us",
    cycle,
    "Three uploads and three dependent kernels, on two queues.",
    `The wait after each cycle leaves the device idle for ${Math.round((100 * wait) / cycle)}% of the time.`,
    {
      kind: "spans",
      title: "Timeline of the commands",
      x: axis("time", "us", "linear"),
      y: axis("queue", "", "linear"),
      series: [
        { name: "queue 1", points: spans(0, upload, "upload") },
        { name: "queue 2", points: spans(upload, kernel, "kernel") },
      ],
    },
  );
}

function offload({ link }) {
  const speedup = (steps) => (n) => (n * steps * 0.001) / (190 + (n * 0.012) / link);
  return study(
    "offload.speedup",
    "x",
    speedup(16)(4 ** 11),
    "A job on the device, transfers included, against a host loop.",
    "The more work there is for each element, the smaller the job from which the device wins.",
    {
      title: "Device against host loop",
      x: axis("elements"),
      y: axis("speed-up", "x"),
      series: [4, 16, 256].map((steps) => line(`${steps} multiply-adds`, powers(4, 2, 11), speedup(steps))),
    },
  );
}

function workGroups({ memory }) {
  const locals = ["driver", "32", "64", "256", "1024"];
  const time = (job, local) =>
    8 + ((job * 0.012) / memory) * (local === "driver" ? (job % 2 ? 90 : 1) : Math.max(1, 128 / local));
  return study(
    "workgroup.best_1d",
    "GB/s",
    0.7 * memory,
    "A large one-dimensional job at its best local size.",
    "For a prime number of items the driver's choice is far slower than padding to a multiple of 256.",
    {
      kind: "bars",
      title: "Kernel time by local size, for each job",
      x: axis("local size", "", "linear"),
      y: axis("time", "us"),
      series: [1000, 65536, 1000003, 16777216].map((job) => ({
        name: String(job),
        points: locals.map((local) => [local, short(time(job, local))]),
      })),
    },
  );
}

function occupancy({ compute }) {
  return study(
    "occupancy.saturation",
    "items",
    512,
    "Work-items for each compute unit at which more stop helping.",
    "With one chain of dependent instructions it takes 512 work-items a unit; with four chains, 128.",
    {
      title: "Throughput by work-items in flight",
      x: axis("work-items for each compute unit"),
      y: axis("throughput", "GFLOP/s", "linear"),
      series: [1, 2, 4].map((chains) =>
        line(
          `${chains} chain${chains > 1 ? "s" : ""}`,
          powers(2, 5, 12),
          (items) => compute * Math.tanh((items * chains) / 340),
        ),
      ),
    },
  );
}

function roofline({ memory, compute }) {
  const roof = (intensity) => Math.min(intensity * memory, compute);
  return study(
    "roofline.ridge",
    "FLOP/B",
    compute / memory,
    "The arithmetic intensity at which memory stops being the limit.",
    `A kernel with under ${Math.round(compute / memory)} operations a byte is limited by memory; one with more, by arithmetic.`,
    {
      title: "Roofline",
      x: axis("arithmetic intensity", "FLOP/byte"),
      y: axis("throughput", "GFLOP/s"),
      series: [
        line("measured", powers(2, -1, 10), (x) => ((x * memory) ** -4 + compute ** -4) ** -0.25),
        line("roof", powers(2, -1, 10), roof),
      ],
    },
  );
}

export const STUDIES = [latency, chunks, pipeline, offload, workGroups, occupancy, roofline];
