/** Whether a rollout may go on. */
import type { JSX } from "preact";
import { api, listAll } from "../api/client";
import type { DriverUse, Judgement, List, MetricVerdict, Rollout } from "../api/types";
import { ShareBar, Whisker } from "../charts/inline";
import { formatChange, formatCount, formatInterval, formatNumber, formatTime } from "../format";
import { Badge, Card, Empty, Heading, MetricName } from "../parts/basics";
import { ModelFilter, UrlSelect, useFacets } from "../parts/filters";
import { DriverLink, hostHref, HostLink, Linked, type Name, namesOfDrivers } from "../parts/links";
import { Loaded, useLoad } from "../parts/load";
import { type Column, type CsvRow, Download, Pager, paging, pick, Table } from "../parts/table";
import { href, param } from "../route";

const MOVES = 4;
const USES = 50;
const LEAST_REACH = 0.02;
const ORDER: Judgement[] = ["slower", "faster", "no_change", "not_enough_data"];

const NAMED_HOSTS = 8;

const namesIn = (move: Rollout): Name[] => [
  ...(move.subject === "driver" ? namesOfDrivers(move.version_from, move.version_to) : []),
  ...move.reasons.flatMap(({ first_hosts }) => first_hosts.map((host): Name => [host, hostHref(host)])),
];

function Reasons({ move }: { move: Rollout }): JSX.Element {
  return (
    <ul class="reasons">
      {move.reasons.map(({ code, message, first_hosts }) => (
        <li key={code}>
          <Linked text={message} names={namesIn(move)} />
          {code !== "slower" &&
            first_hosts.slice(0, NAMED_HOSTS).map((host, i) => (
              <small key={host}>
                {i > 0 ? ", " : " "}
                <HostLink host={host} />
              </small>
            ))}
        </li>
      ))}
    </ul>
  );
}

function Move({ move }: { move: Rollout }): JSX.Element {
  const rows = [...move.metrics].sort((a, b) => ORDER.indexOf(a.verdict) - ORDER.indexOf(b.verdict));
  const reach = Math.max(LEAST_REACH, ...rows.map(({ change }) => 1.2 * Math.abs(change ?? 0)));
  const unjudged = rows.filter(({ verdict }) => verdict === "not_enough_data").length;
  const isDriver = move.subject === "driver";
  const columns: Column<MetricVerdict>[] = [
    {
      title: "Metric",
      cell: (row) => (
        <MetricName
          of={row}
          to={href("model", {
            model: move.model,
            metric: row.metric,
            split: isDriver ? "driver" : undefined,
          })}
        />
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
      hint: "Each device against its own earlier runs, corrected for changes on devices that kept their version",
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
    { title: "Before", isNumeric: true, cell: ({ before }) => formatNumber(before) },
    { title: "Moved", isNumeric: true, cell: ({ moved }) => moved.toLocaleString("en") },
  ];
  const csv = (): CsvRow[] =>
    rows.map((row) => ({
      model: move.model,
      [`${move.subject}_from`]: move.version_from,
      [`${move.subject}_to`]: move.version_to,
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
      decision: move.decision,
    }));
  const versions = `${isDriver ? "" : `${move.subject} `}${move.version_from} → ${move.version_to}`;
  return (
    <Card
      title={`${move.model}: ${versions}`}
      shown={
        <>
          {move.model}: <Linked text={versions} names={namesIn(move)} />
        </>
      }
      aside={<Download name={`${move.subject}-verdict`} rows={csv} />}
    >
      <p class="verdict">
        <Badge of={move.decision} /> {move.rollback && <Badge of="rollback" />}{" "}
        <strong>
          <Linked text={move.advice} names={namesIn(move)} />
        </strong>
      </p>
      <Reasons move={move} />
      <p class="muted">
        {formatCount(move.moved, "device")} on {formatCount(move.hosts, "host")} moved, from{" "}
        {formatTime(move.since).slice(0, 10)} on.{" "}
        {move.stayed > 0
          ? `${move.stayed.toLocaleString("en")} serve as controls, each on days when it kept its ${move.subject}.`
          : "None stayed, so anything else that changed then is counted too."}
        {unjudged > 0 &&
          unjudged < rows.length &&
          ` ${formatCount(unjudged, "metric")} cannot be judged yet.`}
      </p>
      <details hidden={rows.length === 0} open={move.verdict === "slower" || rows.length < 8}>
        <summary>A typical device's speed, old against new, for {formatCount(rows.length, "metric")}</summary>
        <Table columns={columns} rows={rows} />
      </details>
    </Card>
  );
}

const USE_COLUMNS: Column<DriverUse>[] = [
  { title: "Model", cell: ({ model }) => <a href={href("model", { model, split: "driver" })}>{model}</a> },
  { title: "Platform", cell: ({ platform }) => platform },
  {
    title: "Driver",
    cell: ({ driver }) => (
      <strong>
        <DriverLink driver={driver} />
      </strong>
    ),
  },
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

function Moves({ list, name }: { list: List<Rollout>; name: string }): JSX.Element {
  return (
    <>
      {list.items.map((move) => (
        <Move key={[move.cohort, move.subject, move.version_from, move.version_to].join()} move={move} />
      ))}
      <Pager name={name} limit={MOVES} list={list} />
    </>
  );
}

export function DriversPage(): JSX.Element {
  const facets = useFacets().reply;
  const filter = { model: param("model") };
  const moves = useLoad<List<Rollout>>(
    api("drivers", { ...filter, driver: param("driver"), ...paging("moves", MOVES) }),
  );
  const others = useLoad<List<Rollout>>(api("rollouts", { ...filter, ...paging("others", MOVES) }));
  const uses = useLoad<List<DriverUse>>(api("driver-use", { ...filter, ...paging("drivers", USES) }));
  const csv = async (): Promise<CsvRow[]> =>
    (await listAll<DriverUse>("driver-use", filter)).map((use) => ({ ...use }));
  return (
    <>
      <Heading
        title="Drivers"
        lead="Each upgraded device is compared with its own earlier runs. Changes that also hit the other devices are taken out."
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
                  No device has been measured under two drivers yet. A decision appears here once one has.
                </Empty>
              </div>
            )}
            <Moves list={list} name="moves" />
          </>
        )}
      </Loaded>
      <Loaded from={others}>
        {(list) => (
          <>
            {list.items.length > 0 && <h2 class="section">Kernels and firmware</h2>}
            <Moves list={list} name="others" />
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
