/** Tables of where devices stand in their cohorts. */
import type { JSX } from "preact";
import { listAll } from "../api/client";
import type { Standing } from "../api/types";
import { formatChange, formatNumber, formatPercent, NONE } from "../format";
import { Age, Badge } from "../parts/basics";
import { type Column, type CsvRow, Download, pick } from "../parts/table";
import type { Params } from "../route";

function Verdict({ row }: { row: Standing }): JSX.Element {
  if (row.status !== "ok") return <Badge of={row.status} />;
  return row.standing === "slow" || row.standing === "fast" ? (
    <Badge of={row.standing} />
  ) : (
    <span class="muted">{row.standing ?? "not judged"}</span>
  );
}

export const STANDING_COLUMNS: Column<Standing>[] = [
  {
    title: "Value",
    hint: "The mean of its runs since its speed last changed, without stray runs",
    isNumeric: true,
    sort: "value",
    cell: (row) => <strong>{formatNumber(row.value)}</strong>,
  },
  {
    title: "Latest",
    hint: "Its latest run alone",
    isNumeric: true,
    cell: (row) => formatNumber(row.latest, row.value),
  },
  {
    title: "Cohort",
    hint: "What siblings of its kind read on its driver, or the pinned reference",
    isNumeric: true,
    cell: (row) => formatNumber(row.reference, row.value ?? row.reference),
  },
  { title: "Speed against cohort", isNumeric: true, sort: "change", cell: (row) => formatChange(row.change) },
  { title: "Standing", cell: (row) => <Verdict row={row} /> },
  {
    title: "Noise",
    hint: "From run to run",
    isNumeric: true,
    sort: "noise",
    cell: (row) => (row.noise === null ? NONE : `±${formatPercent(row.noise)}`),
  },
  { title: "Measured", sort: "time", isNumeric: true, cell: (row) => <Age time={row.time} /> },
];

export function StandingsDownload({ filter }: { filter: Params }): JSX.Element {
  const split = String(filter.split ?? "");
  const rows = async (): Promise<CsvRow[]> =>
    (await listAll<Standing>("standings", filter)).map((row) => ({
      ...pick(
        row,
        "host",
        "uid",
        "model",
        "driver",
        "metric",
        "method",
        "unit",
        "better",
        "time",
        "status",
        "value",
        "latest",
        "reference",
        "change",
        "noise",
        "standing",
      ),
      ...(row.label !== undefined && { [split]: row.label }),
    }));
  return <Download name="standings" rows={rows} />;
}
