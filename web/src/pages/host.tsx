import type { JSX } from "preact";
import { api, MOST_SIDES } from "../api/client";
import type { Agent, Device, List } from "../api/types";
import { driverName, formatCount, shortUid } from "../format";
import { Age, Badge, Card, Heading } from "../parts/basics";
import { chooseMetric, TimeFilter } from "../parts/filters";
import { Failure, Loaded, useLoad } from "../parts/load";
import { BurnNow, MeasureNow } from "../parts/measure-now";
import { ReportLink } from "../parts/report-link";
import { type Column, Download, pick, Table } from "../parts/table";
import { filterStart, href, param } from "../route";
import { AgentOfHost, Requests } from "../sections/agents";
import { Burns } from "../sections/burns";
import { FindingsOf } from "../sections/findings";
import { HistoryCard } from "../sections/history";
import { HealthAndRuns } from "../sections/runs";

const COLUMNS: Column<Device>[] = [
  {
    title: "Device",
    cell: ({ id, uid, retired_at }) => (
      <>
        <a href={href("device", { id })} title={uid}>
          {shortUid(uid)}
        </a>{" "}
        {retired_at && <Badge of="retired" />}
      </>
    ),
  },
  { title: "Model", cell: ({ model }) => <a href={href("model", { model })}>{model}</a> },
  { title: "Platform", cell: ({ platform }) => platform },
  { title: "Driver", cell: ({ driver }) => driverName(driver) },
  { title: "Last run", isNumeric: true, cell: ({ last_run_at }) => <Age time={last_run_at} /> },
];

export function HostPage(): JSX.Element {
  const host = param("name") || "?";
  const listed = useLoad<List<Device>>(api("devices", { host }));
  const agents = useLoad<List<Agent>>(api("agents", { host }));
  const agent = agents.reply?.items[0];
  const names =
    useLoad<List<{ metric: string }>>(api("measures", { host })).reply?.items.map(({ metric }) => metric) ??
    [];
  const devices = [...(listed.reply?.items ?? [])].sort(
    (a, b) => a.model.localeCompare(b.model) || a.uid.localeCompare(b.uid, "en", { numeric: true }),
  );
  const metric = chooseMetric(names);
  const period = { host, from: filterStart() };
  if (listed.failure !== undefined) return <Failure message={listed.failure} />;
  if (listed.reply && devices.length === 0 && !agents.isBusy && !agent)
    return <Failure message={`there are no results of a host “${host}”`} />;
  const labels = Object.entries(devices[0]?.labels ?? {}).map(([key, value]) => `${key}=${value}`);
  const lead = listed.reply && (
    <>
      {formatCount(devices.length, "device")}
      {labels.map((label) => (
        <span key={label}>
          {" "}
          · <a href={href("", { label })}>{label}</a>
        </span>
      ))}
    </>
  );
  const aside = (
    <>
      {devices.length > 1 && devices.length <= MOST_SIDES && (
        <a href={href("compare", { of: devices.map(({ id }) => `device:${id}`) })}>Compare them</a>
      )}
      <Download
        name="devices"
        rows={() =>
          devices.map((device) =>
            pick(device, "host", "uid", "model", "platform", "driver", "last_run_at", "retired_at"),
          )
        }
      />
    </>
  );
  return (
    <>
      <Heading title={host} lead={lead}>
        <TimeFilter />
        <a class="button" href={href("compare", { of: `host:${host}` })}>
          Compare
        </a>
        <ReportLink of={{ host }} />
        {agent && <MeasureNow of={{ host }} />}
        <BurnNow of={{ host }} agent={agent} />
      </Heading>
      <FindingsOf filter={period} />
      <Loaded from={agents}>{() => agent && <AgentOfHost agent={agent} />}</Loaded>
      <Requests filter={{ host }} />
      <Card title="Devices" aside={aside}>
        <Loaded from={listed}>{() => <Table columns={COLUMNS} rows={devices} />}</Loaded>
      </Card>
      {metric && <HistoryCard filter={period} metrics={names} metric={metric} />}
      <Burns filter={period} />
      <HealthAndRuns filter={period} />
    </>
  );
}
