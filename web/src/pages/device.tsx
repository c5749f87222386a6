import type { JSX } from "preact";
import { api } from "../api/client";
import type { Agent, Device, List, Standing } from "../api/types";
import { deviceName, formatBytes, formatCount, formatTime, shortUid } from "../format";
import { Toggle } from "../parts/action";
import { Age, Badge, Card, Empty, Heading, MetricName } from "../parts/basics";
import { chooseMetric } from "../parts/filters";
import { waysOfDevice } from "../parts/left-out";
import { DriverLink, HostLink } from "../parts/links";
import { Failure, Loaded, useLoad } from "../parts/load";
import { BurnNow, MeasureNow } from "../parts/measure-now";
import { ReportLink } from "../parts/report-link";
import { type Column, Table } from "../parts/table";
import { TimeFilter } from "../parts/time-filter";
import { amended, href, param, period } from "../route";
import { Burns } from "../sections/burns";
import { FindingsOf } from "../sections/findings";
import { HistoryCard } from "../sections/history";
import { Moves } from "../sections/moves";
import { HealthAndRuns } from "../sections/runs";
import { STANDING_COLUMNS, StandingsDownload } from "../sections/standings";

const COLUMNS: Column<Standing>[] = [
  {
    title: "Metric",
    sort: "metric",
    cell: (row) => (
      <span
        onClick={() => document.querySelector("[aria-label=History]")?.scrollIntoView({ block: "nearest" })}
      >
        <MetricName of={row} to={amended({ metric: row.metric })} />
      </span>
    ),
  },
  ...STANDING_COLUMNS,
];

function Header({ device }: { device: Device }): JSX.Element {
  const agent = useLoad<List<Agent>>(api("agents", { host: device.host })).reply?.items[0];
  const facts = [
    device.platform,
    device.compute_units && formatCount(device.compute_units, "compute unit"),
    device.memory_bytes && formatBytes(device.memory_bytes),
  ];
  const lead = (
    <>
      <a href={href("model", { model: device.model })}>{device.model}</a> on <HostLink host={device.host} /> ·
      driver <DriverLink driver={device.driver} /> · {facts.flatMap((fact) => (fact ? `${fact} · ` : []))}last
      run: <Age time={device.last_run_at} />
    </>
  );
  return (
    <Heading
      title={deviceName(device)}
      shown={
        <>
          <HostLink host={device.host} /> {shortUid(device.uid)}
        </>
      }
      lead={lead}
    >
      <TimeFilter />
      <a class="button" href={href("compare", { of: `device:${device.id}` })}>
        Compare
      </a>
      <ReportLink of={{ host: device.host, device: device.uid }} />
      <MeasureNow of={{ device_id: String(device.id) }} />
      <BurnNow of={{ device_id: String(device.id) }} agent={agent} isOff={device.retired_at !== null} />
      <Toggle
        ways={waysOfDevice({ ...device, device_id: device.id })}
        names={["Retire", "Restore"]}
        isOut={device.retired_at !== null}
      />
    </Heading>
  );
}

export function DevicePage(): JSX.Element {
  const filter = { device_id: param("id") || "0" };
  const sort = param("sort") || "metric";
  const devices = useLoad<List<Device>>(api("devices", filter));
  const standings = useLoad<List<Standing>>(api("standings", { ...filter, sort }));
  const device = devices.reply?.items[0];
  // A device that is retired, or whose runs are all past retention, has no standings, and a history all the same.
  const latest = useLoad<List<{ metric: string }>>(
    standings.reply?.items.length === 0 ? api("latest", filter) : null,
  );
  const rows = standings.reply?.items ?? [];
  const names = [...new Set([...rows, ...(latest.reply?.items ?? [])].map(({ metric }) => metric))].sort();
  const troubled = rows
    .filter(({ standing, status }) => standing === "slow" || ["failed", "timeout"].includes(status))
    .map(({ metric }) => metric)
    .sort();
  const metric = chooseMetric(troubled.length > 0 ? troubled : names);
  const inTime = { ...filter, ...period() };
  if (devices.failure !== undefined) return <Failure message={devices.failure} />;
  if (devices.reply && !device) return <Failure message={`there is no device ${param("id")}`} />;
  return (
    <>
      <Loaded from={devices}>{() => device && <Header device={device} />}</Loaded>
      {device?.retired_at && (
        <p class="card">
          <Badge of="retired" /> Analysis has left this device out since {formatTime(device.retired_at)}.
        </p>
      )}
      <Moves filter={filter} />
      <FindingsOf filter={inTime} />
      {metric && <HistoryCard filter={inTime} metrics={names} metric={metric} />}
      <Card title="Every metric" aside={<StandingsDownload filter={{ ...filter, sort }} />}>
        <Loaded from={standings}>
          {() =>
            rows.length > 0 ? (
              <Table columns={COLUMNS} rows={rows} sort={sort} isCurrent={(row) => row.metric === metric} />
            ) : (
              <Empty>
                {device?.retired_at
                  ? "A retired device is not judged."
                  : "This device has no analysed result yet."}
              </Empty>
            )
          }
        </Loaded>
      </Card>
      <Burns filter={inTime} />
      <HealthAndRuns filter={inTime} />
    </>
  );
}
