import type { JSX } from "preact";
import { api } from "../api/client";
import type { Agent, Device, List, Standing } from "../api/types";
import { deviceName, driverName, formatBytes, formatCount } from "../format";
import { Action } from "../parts/action";
import { Age, Badge, Card, Empty, Heading, HostLink, MetricName } from "../parts/basics";
import { chooseMetric, TimeFilter } from "../parts/filters";
import { Failure, Loaded, useLoad } from "../parts/load";
import { BurnNow, MeasureNow } from "../parts/measure-now";
import { ReportLink } from "../parts/report-link";
import { type Column, Table } from "../parts/table";
import { amended, filterStart, href, param } from "../route";
import { Burns } from "../sections/burns";
import { FindingsOf } from "../sections/findings";
import { HistoryCard } from "../sections/history";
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
    `driver ${driverName(device.driver)}`,
    device.compute_units && formatCount(device.compute_units, "compute unit"),
    device.memory_bytes && formatBytes(device.memory_bytes),
  ];
  const lead = (
    <>
      {device.retired_at && <Badge of="retired" />}{" "}
      <a href={href("model", { model: device.model })}>{device.model}</a> on <HostLink host={device.host} /> ·{" "}
      {facts.filter(Boolean).join(" · ")} · last run: <Age time={device.last_run_at} />
    </>
  );
  return (
    <Heading title={deviceName(device)} lead={lead}>
      <TimeFilter />
      <a class="button" href={href("compare", { of: `device:${device.id}` })}>
        Compare
      </a>
      <ReportLink of={{ host: device.host, device: device.uid }} />
      {!device.retired_at && <MeasureNow of={{ device_id: String(device.id) }} />}
      {!device.retired_at && <BurnNow of={{ device_id: String(device.id) }} agent={agent} />}
      {device.retired_at ? (
        <Action path={`devices/${device.id}/restore`} hint="Analysis takes it in again">
          Restore
        </Action>
      ) : (
        <Action path={`devices/${device.id}/retire`} hint="Analysis leaves it out; its runs stay">
          Retire
        </Action>
      )}
    </Heading>
  );
}

export function DevicePage(): JSX.Element {
  const filter = { device_id: param("id") || "0" };
  const sort = param("sort") || "metric";
  const devices = useLoad<List<Device>>(api("devices", filter));
  const standings = useLoad<List<Standing>>(api("standings", { ...filter, sort }));
  const device = devices.reply?.items[0];
  // A retired device has no standings, and a history all the same.
  const latest = useLoad<List<{ metric: string }>>(device?.retired_at ? api("latest", filter) : null);
  const rows = standings.reply?.items ?? [];
  const names = [...new Set([...rows, ...(latest.reply?.items ?? [])].map(({ metric }) => metric))].sort();
  const troubled = rows
    .filter(({ standing, status }) => standing === "slow" || ["failed", "timeout"].includes(status))
    .map(({ metric }) => metric)
    .sort();
  const metric = chooseMetric(troubled.length > 0 ? troubled : names);
  const period = { ...filter, from: filterStart() };
  if (devices.failure !== undefined) return <Failure message={devices.failure} />;
  if (devices.reply && !device) return <Failure message={`there is no device ${param("id")}`} />;
  return (
    <>
      <Loaded from={devices}>{() => device && <Header device={device} />}</Loaded>
      <FindingsOf filter={period} />
      {metric && <HistoryCard filter={period} metrics={names} metric={metric} />}
      <Card title="Every metric" aside={<StandingsDownload filter={{ ...filter, sort }} />}>
        <Loaded from={standings}>
          {() =>
            rows.length > 0 ? (
              <Table columns={COLUMNS} rows={rows} sort={sort} isCurrent={(row) => row.metric === metric} />
            ) : (
              <Empty>
                {device?.retired_at
                  ? "A retired device is not judged."
                  : "Analysis has no result of this device yet."}
              </Empty>
            )
          }
        </Loaded>
      </Card>
      <Burns filter={period} />
      <HealthAndRuns filter={period} />
    </>
  );
}
