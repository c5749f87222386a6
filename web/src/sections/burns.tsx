/** The burns of a device or a host. Their curves are on each one's run page, and on the page that compares them. */
import type { JSX } from "preact";
import { api, MOST_SIDES } from "../api/client";
import type { Mismatch } from "../api/document";
import type { Burn, List } from "../api/types";
import { groupBy } from "../charts/figure";
import { formatNumber, formatSpan, NONE } from "../format";
import { Badge, Card } from "../parts/basics";
import { RunLink, UidLink } from "../parts/links";
import { Loaded, useLoad } from "../parts/load";
import { type Column, Pager, paging, Table } from "../parts/table";
import { href, type Params } from "../route";

const BURNS = 8;

const figure = (title: string, metric: string): Column<Burn> => ({
  title,
  isNumeric: true,
  hint: metric,
  cell: ({ figures }) => formatNumber(figures[metric]),
});

const withUnit = (value: number | null | undefined, unit: string, decimals = 0): string =>
  value == null ? NONE : `${value.toFixed(decimals)}${unit}`;

function Outcome({ status, seconds, reason, excluded_at }: Burn): JSX.Element {
  const hasFailed = status === "failed" || status === "timeout";
  return (
    <span class="prose">
      <Badge of={status === "ok" ? "passed" : hasFailed ? "failed" : "unproven"} />{" "}
      {excluded_at && <Badge of="excluded" />} {seconds === null ? reason : formatSpan(seconds)}
    </span>
  );
}

const COLUMNS: Column<Burn>[] = [
  {
    title: "Started",
    cell: ({ run, started_at }) => <RunLink id={run} time={started_at} metric="burn.passed" />,
  },
  { title: "Device", cell: (burn) => <UidLink device={burn} /> },
  { title: "Outcome", cell: Outcome },
  figure("Matrix, GFLOP/s", "burn.matrix"),
  figure("Vector, GFLOP/s", "burn.vector"),
  figure("Memory, GB/s", "burn.memory"),
  { title: "Droop", isNumeric: true, cell: ({ figures }) => withUnit(figures["burn.droop"], "%", 1) },
  { title: "Hottest", isNumeric: true, cell: ({ temperature_c }) => withUnit(temperature_c, " °C") },
  { title: "Power", isNumeric: true, cell: ({ power_w }) => withUnit(power_w, " W") },
];

/** Each device's latest, or a lone device's last few. */
function Comparison({ burns }: { burns: Burn[] }): JSX.Element | null {
  const latest = groupBy(burns, (burn) => burn.device_id).map(([burn]) => burn);
  const chosen = (latest.length > 1 ? latest : burns).slice(0, MOST_SIDES);
  if (chosen.length < 2) return null;
  return (
    <a href={href("compare", { of: chosen.map(({ run }) => `run:${run}`) })}>
      Compare the curves of {chosen.length}
    </a>
  );
}

/** Nothing if there are none. */
export function Burns({ filter }: { filter: Params }): JSX.Element | null {
  const burns = useLoad<List<Burn>>(api("burns", { ...filter, ...paging("burns", BURNS) }));
  if (burns.failure === undefined && !burns.reply?.items.length) return null;
  return (
    <Card title="Burns" aside={<Comparison burns={burns.reply?.items ?? []} />}>
      <Loaded from={burns}>
        {(list) => (
          <>
            <Table columns={COLUMNS} rows={list.items} />
            <Pager name="burns" limit={BURNS} list={list} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

const hex = (value: number, digits = 1): string =>
  Number.isNaN(value) ? NONE : `0x${value.toString(16).padStart(digits, "0")}`;

function placeOf({ address, pattern, work_item, compute_unit }: Mismatch): string {
  if (!Number.isNaN(address)) return `address ${hex(address)}, ${pattern} pattern`;
  if (Number.isNaN(work_item)) return "not known";
  return `work-item ${work_item}${Number.isNaN(compute_unit) ? "" : ` on compute unit ${compute_unit}`}`;
}

const OF_MISMATCH: Column<Mismatch>[] = [
  { title: "After", isNumeric: true, cell: ({ at_s }) => withUnit(at_s, " s", 1) },
  { title: "Phase", cell: ({ metric }) => metric },
  { title: "Wrong", isNumeric: true, cell: ({ count }) => count.toLocaleString("en") },
  { title: "First place", cell: placeOf },
  { title: "Found", cell: ({ found }) => <code>{hex(found, 8)}</code> },
  { title: "Expected", cell: ({ expected }) => <code>{hex(expected, 8)}</code> },
];

/** Nothing if there are none. */
export function Mismatches({ rows }: { rows: Mismatch[] }): JSX.Element | null {
  if (rows.length === 0) return null;
  return (
    <Card title="Wrong results">
      <Table columns={OF_MISMATCH} rows={[...rows].sort((a, b) => a.at_s - b.at_s)} />
    </Card>
  );
}
