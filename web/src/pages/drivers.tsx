/** Whether a rollout may go on. */
import type { JSX } from "preact";
import { api, listAll } from "../api/client";
import type { DriverUse, Judgement, List, MetricVerdict, Verdict } from "../api/types";
import { ShareBar, Whisker } from "../charts/inline";
import { driverName, formatChange, formatCount, formatInterval, formatNumber, formatTime } from "../format";
import { Badge, Card, Empty, Heading, MetricName } from "../parts/basics";
import { ModelFilter, UrlSelect, useFacets } from "../parts/filters";
import { Loaded, useLoad } from "../parts/load";
import { type Column, type CsvRow, Download, Pager, paging, pick, Table } from "../parts/table";
import { href, param } from "../route";

const MOVES = 4;
const USES = 50;
const LEAST_REACH = 0.02;
const ORDER: Judgement[] = ["slower", "faster", "no_change", "not_enough_data"];

const ADVICE: Record<Judgement, string> = {
  slower: "Hold the rollout: the new driver is slower.",
  faster: "The rollout can go on: the new driver is faster, and no metric is proven slower.",
  no_change: "The rollout can go on: no metric is proven slower.",
  not_enough_data: "Too early to tell. It takes three devices with a few runs on each driver.",
};

function Move({ move }: { move: Verdict }): JSX.Element {
  const rows = [...move.metrics].sort((a, b) => ORDER.indexOf(a.verdict) - ORDER.indexOf(b.verdict));
  const reach = Math.max(LEAST_REACH, ...rows.map(({ change }) => 1.2 * Math.abs(change ?? 0)));
  const unjudged = rows.filter(({ verdict }) => verdict === "not_enough_data").length;
  const columns: Column<MetricVerdict>[] = [
    {
      title: "Metric",
      cell: (row) => (
        <MetricName of={row} to={href("model", { model: move.model, metric: row.metric, split: "driver" })} />
      ),
    },
    {
      title: "Verdict",
      cell: ({ verdict }) =>
        verdict === "no_change" ? <span class="muted">no change</span> : <Badge of={verdict} />,
    },
    {
      title: "Slower ← → faster",
      cell: ({ change, ...row }) => change !== null && <Whisker {...row} change={change} reach={reach} />,
    },
    {
      title: "Speed",
      hint: "Each device against itself, less what happened to those that stayed",
      isNumeric: true,
      cell: ({ change }) => <strong>{formatChange(change)}</strong>,
    },
    { title: "95% interval", isNumeric: true, cell: ({ low, high }) => formatInterval(low, high) },
    {
      title: "Uncorrected",
      hint: "What the devices that moved saw, whatever its cause",
      isNumeric: true,
      cell: ({ uncorrected }) => formatChange(uncorrected),
    },
    { title: "On the old driver", isNumeric: true, cell: ({ before }) => formatNumber(before) },
    { title: "Moved", isNumeric: true, cell: ({ moved }) => moved },
  ];
  const csv = (): CsvRow[] =>
    rows.map((row) => ({
      ...pick(move, "model", "driver_from", "driver_to"),
      ...pick(
        row,
        "metric",
        "unit",
        "better",
        "verdict",
        "change",
        "low",
        "high",
        "uncorrected",
        "before",
        "moved",
        "stayed",
      ),
    }));
  return (
    <Card
      title={`${move.model}: ${driverName(move.driver_from)} → ${driverName(move.driver_to)}`}
      aside={<Download name="driver-verdict" rows={csv} />}
    >
      <p class="verdict">
        <Badge of={move.verdict} /> <strong>{ADVICE[move.verdict]}</strong>
      </p>
      <p class="muted">
        {formatCount(move.moved, "device")} on {formatCount(move.hosts, "host")} moved, from{" "}
        {formatTime(move.since).slice(0, 10)} on.{" "}
        {move.stayed > 0
          ? `${move.stayed} serve as controls, each on days when it kept its driver.`
          : "None stayed, so anything else that changed then is counted too."}
        {unjudged > 0 &&
          unjudged < rows.length &&
          ` ${formatCount(unjudged, "metric")} cannot be judged yet.`}
      </p>
      <details open={move.verdict === "slower" || rows.length < 8}>
        <summary>Old against new, for {formatCount(rows.length, "metric")}</summary>
        <Table columns={columns} rows={rows} />
      </details>
    </Card>
  );
}

const USE_COLUMNS: Column<DriverUse>[] = [
  { title: "Model", cell: ({ model }) => <a href={href("model", { model, split: "driver" })}>{model}</a> },
  { title: "Platform", cell: ({ platform }) => platform },
  { title: "Driver", cell: ({ driver }) => <strong>{driverName(driver)}</strong> },
  {
    title: "Share of the model",
    cell: ({ share }) => (
      <span class="ratio">
        <ShareBar share={share} /> {Math.round(100 * share)}%
      </span>
    ),
  },
  {
    title: "Hosts",
    isNumeric: true,
    cell: ({ model, driver, hosts }) => (
      <a href={href("model", { model, driver, split: "host" })}>{hosts.toLocaleString("en")}</a>
    ),
  },
  {
    title: "Devices",
    isNumeric: true,
    cell: ({ model, driver, devices }) => (
      <a href={href("model", { model, driver })}>{devices.toLocaleString("en")}</a>
    ),
  },
];

export function DriversPage(): JSX.Element {
  const facets = useFacets().reply;
  const filter = { model: param("model") };
  const moves = useLoad<List<Verdict>>(
    api("drivers", { ...filter, driver: param("driver"), ...paging("moves", MOVES) }),
  );
  const uses = useLoad<List<DriverUse>>(api("driver-use", { ...filter, ...paging("drivers", USES) }));
  const csv = async (): Promise<CsvRow[]> =>
    (await listAll<DriverUse>("driver-use", filter)).map((use) => ({ ...use }));
  return (
    <>
      <Heading
        title="Drivers"
        lead="Each device that moved is compared with itself, and corrected by those that stayed."
      >
        <ModelFilter facets={facets} />
        <UrlSelect name="driver" label="Driver" options={[["", "All moves"], ...(facets?.drivers ?? [])]} />
      </Heading>
      <Loaded from={moves}>
        {(list) => (
          <>
            {list.items.length === 0 && (
              <div class="card">
                <Empty>
                  No device has been measured under two drivers yet. A verdict appears here once one has.
                </Empty>
              </div>
            )}
            {[...list.items]
              .sort((a, b) => Number(b.verdict === "slower") - Number(a.verdict === "slower"))
              .map((move) => (
                <Move key={[move.cohort, move.driver_from, move.driver_to].join()} move={move} />
              ))}
            <Pager name="moves" limit={MOVES} list={list} />
          </>
        )}
      </Loaded>
      <Card title="Who runs what" aside={<Download name="drivers" rows={csv} />}>
        <Loaded from={uses}>
          {(list) => (
            <>
              {list.items.length > 0 ? (
                <Table columns={USE_COLUMNS} rows={list.items} />
              ) : (
                <Empty>There are no devices.</Empty>
              )}
              <Pager name="drivers" limit={USES} list={list} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}
