import type { JSX } from "preact";
import { useEffect } from "preact/hooks";
import { api, MOST_SIDES } from "../api/client";
import type { Agent, Device, Host, List } from "../api/types";
import { groupBy } from "../charts/figure";
import { byModelAndUid, formatCount, formatTime, labelTexts } from "../format";
import { Age, Badge, Card, Empty, Heading } from "../parts/basics";
import { chooseMetric } from "../parts/filters";
import { DriverLink, UidLink } from "../parts/links";
import { Failure, Loaded, useLoad } from "../parts/load";
import { BurnNow, MeasureNow } from "../parts/measure-now";
import { ReportLink } from "../parts/report-link";
import { type Column, Download, pick, Table } from "../parts/table";
import { TimeFilter } from "../parts/time-filter";
import { amended, href, param, period, replace } from "../route";
import { AgentOfHost, Requests } from "../sections/agents";
import { Burns } from "../sections/burns";
import { FindingsOf } from "../sections/findings";
import { HistoryCard } from "../sections/history";
import { Moves } from "../sections/moves";
import { HealthAndRuns } from "../sections/runs";

const COLUMNS: Column<Device>[] = [
  {
    title: "Device",
    cell: ({ id, uid, retired_at }) => (
      <>
        <UidLink device={{ device_id: id, uid }} /> {retired_at && <Badge of="retired" />}
      </>
    ),
  },
  { title: "Model", cell: ({ model }) => <a href={href("model", { model })}>{model}</a> },
  { title: "Platform", cell: ({ platform }) => platform },
  { title: "Driver", cell: ({ driver }) => <DriverLink driver={driver} /> },
  { title: "Last run", isNumeric: true, cell: ({ last_run_at }) => <Age time={last_run_at} /> },
];

/** Only devices of one kind can be held against each other. */
function Comparisons({ devices }: { devices: Device[] }): JSX.Element {
  const kinds = groupBy(
    devices.filter(({ retired_at }) => !retired_at),
    ({ model, platform }) => JSON.stringify([model, platform]),
  ).filter(({ length }) => length > 1);
  return (
    <>
      {kinds.map((kind) => (
        <a
          key={kind[0].id}
          href={href("compare", { of: kind.slice(0, MOST_SIDES).map(({ id }) => `device:${id}`) })}
        >
          Compare {kind.length > MOST_SIDES ? `the first ${MOST_SIDES}` : "them"}
          {kind.length < devices.length && ` (${kind[0].model})`}
        </a>
      ))}
    </>
  );
}

function Lead({ host }: { host: Host }): JSX.Element {
  return (
    <>
      {formatCount(host.devices, "device")}
      {labelTexts(host.labels).map((label) => (
        <span key={label}>
          {" "}
          · <a href={href("", { label })}>{label}</a>
        </span>
      ))}
      {host.former_names.length > 0 && ` · formerly ${host.former_names.join(", ")}`}
      {host.silenced_until && (
        <>
          {" "}
          · <Badge of="silenced" /> until {formatTime(host.silenced_until)}
        </>
      )}
    </>
  );
}

function Contents({ described }: { described: Host }): JSX.Element {
  const { host } = described;
  const listed = useLoad<List<Device>>(api("devices", { host }));
  const agents = useLoad<List<Agent>>(api("agents", { host }));
  const agent = agents.reply?.items[0];
  const measures = useLoad<List<{ metric: string }>>(api("measures", { host })).reply;
  // Devices that are retired, or whose runs are all past retention, have a history all the same.
  const latest = useLoad<List<{ metric: string }>>(
    measures?.items.length === 0 ? api("latest", { host }) : null,
  ).reply;
  const names = [
    ...new Set([...(measures?.items ?? []), ...(latest?.items ?? [])].map(({ metric }) => metric)),
  ];
  const devices = [...(listed.reply?.items ?? [])].sort(byModelAndUid);
  const metric = chooseMetric(names);
  const inTime = { host, ...period() };
  const aside = (
    <>
      <Comparisons devices={devices} />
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
      <Heading title={host} lead={<Lead host={described} />}>
        <TimeFilter />
        <a class="button" href={href("compare", { of: `host:${host}` })}>
          Compare
        </a>
        <ReportLink of={{ host }} />
        <a
          class="button"
          href={href("host-settings", { name: host })}
          title="Silences, events, labels and name"
        >
          Settings
        </a>
        {described.state !== "imported" && <MeasureNow of={{ host }} />}
        <BurnNow of={{ host }} agent={agent} />
      </Heading>
      <FindingsOf filter={inTime} />
      <Moves filter={{ host }} />
      <Loaded from={agents}>{() => agent && <AgentOfHost agent={agent} />}</Loaded>
      <Requests filter={{ host }} />
      <Card title="Devices" aside={aside}>
        <Loaded from={listed}>
          {() =>
            devices.length > 0 ? (
              <Table columns={COLUMNS} rows={devices} />
            ) : (
              <Empty>It has sent no run yet.</Empty>
            )
          }
        </Loaded>
      </Card>
      {metric && <HistoryCard filter={inTime} metrics={names} metric={metric} />}
      <Burns filter={inTime} />
      <HealthAndRuns filter={inTime} />
    </>
  );
}

/** A page of the host that the URL names. A former name leads on to the present one. */
export function OfHost({ children }: { children: (host: Host) => JSX.Element }): JSX.Element {
  const name = param("name") || "?";
  const hosts = useLoad<List<Host>>(api("hosts", { host: name }));
  const host = hosts.reply?.items[0];
  useEffect(() => {
    if (host && host.host !== name) replace(amended({ name: host.host }));
  }, [host?.host]);
  return (
    <Loaded from={hosts}>
      {() => (host ? children(host) : <Failure message={`there is no host “${name}”`} />)}
    </Loaded>
  );
}

export const HostPage = (): JSX.Element => <OfHost>{(host) => <Contents described={host} />}</OfHost>;
