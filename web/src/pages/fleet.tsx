/** Does anything need me? */
import type { JSX } from "preact";
import { api, call } from "../api/client";
import type { BriefFinding, HeatMap, List, Summary } from "../api/types";
import { HeatTable } from "../charts/heat-map";
import { formatCount } from "../format";
import { Age, Card, Empty, Heading } from "../parts/basics";
import { Filters, useFacets, useMetric } from "../parts/filters";
import { HostLink } from "../parts/links";
import { Failure, Loaded, useLoad } from "../parts/load";
import { MeasureNow } from "../parts/measure-now";
import { ReportLink } from "../parts/report-link";
import { type CsvRow, Download, Pager, paging } from "../parts/table";
import { TimeFilter } from "../parts/time-filter";
import { apiFilters, deviceFilters, href, keptFilters, param, params } from "../route";
import { TroubledAgents } from "../sections/agents";
import { Distribution } from "../sections/distribution";
import { FindingList } from "../sections/findings";
import { StandingsDownload } from "../sections/standings";
import { FirstSteps } from "./first-steps";

const FINDINGS = 5;
const HOSTS = 15;
const NAMED_HOSTS = 5; // as many as the summary gives
const HOSTS_PER_DOWNLOAD = 1000;

/** It says that nothing needs you only if every host has been measured, and nothing is known against any. */
function headline(summary: Summary): string {
  const { findings, devices, is_analysed, analysis_troubles, troubled_hosts, held_rollouts, unmeasured } =
    summary;
  const open = findings.open - findings.silenced;
  if (open > 0) return `${formatCount(open, "finding")} ${open === 1 ? "needs" : "need"} you`;
  if (analysis_troubles > 0) return "The findings may be out of date";
  if (held_rollouts > 0) return `${formatCount(held_rollouts, "rollout")} on hold`;
  if (troubled_hosts > 0) return `${formatCount(troubled_hosts, "agent")} in trouble`;
  if (findings.suspected > findings.routine)
    return `${formatCount(findings.suspected - findings.routine, "suspected finding")}, none confirmed`;
  if (unmeasured.devices + unmeasured.hosts > 0 && unmeasured.devices >= devices)
    return "Nothing has been measured";
  if (unmeasured.devices > 0) return `${formatCount(unmeasured.devices, "device")} not measured`;
  if (unmeasured.hosts > 0) return `${formatCount(unmeasured.hosts, "host")} not measured yet`;
  if (findings.silenced > 0) return `${formatCount(findings.silenced, "open finding")} silenced`;
  if (devices === 0) return "No device matches the filters";
  if (!is_analysed) return "Nothing so far";
  return findings.acknowledged > 0 ? "Nothing new needs you" : "Nothing needs you";
}

function Lead({ summary }: { summary: Summary }): JSX.Element {
  const { last_run_at, is_analysed, held_rollouts, silenced_hosts, unmeasured } = summary;
  return (
    <>
      {last_run_at && (
        <>
          Latest run: <Age time={last_run_at} />.{" "}
        </>
      )}
      {is_analysed || "New runs are being analysed. "}
      {held_rollouts > 0 && (
        <>
          <a href={href("drivers")}>{formatCount(held_rollouts, "rollout")} on hold</a>.{" "}
        </>
      )}
      {silenced_hosts > 0 && (
        <>
          <a href={href("maintenance")}>{formatCount(silenced_hosts, "host")} silenced</a>.{" "}
        </>
      )}
      {unmeasured.first_hosts.length > 0 && (
        <>
          Not measured, wholly or in part:
          {unmeasured.first_hosts.map((host, i) => (
            <span key={host}>
              {i > 0 ? ", " : " "}
              <HostLink host={host} />
            </span>
          ))}
          {unmeasured.first_hosts.length < NAMED_HOSTS ? "." : " and perhaps more."}
        </>
      )}
    </>
  );
}

function Counts({ summary }: { summary: Summary }): JSX.Element {
  const findings = (state: string, kind?: string): string =>
    href("findings", { ...keptFilters(), state, kind });
  const tiles = [
    {
      count: summary.findings.open,
      text: "open",
      to: findings("open"),
      tone: summary.findings.open > summary.findings.silenced ? "bad" : "",
    },
    {
      count: summary.findings.suspected,
      text: "suspected",
      to: findings("suspected"),
      tone: summary.findings.suspected > summary.findings.routine ? "doubt" : "",
    },
    { count: summary.findings.acknowledged, text: "acknowledged", to: findings("acknowledged") },
    {
      count: summary.silent_hosts,
      text: "silent agents",
      // An imported host has a finding but no agent, and a daemon that has just stopped has no finding yet.
      to:
        summary.troubled_hosts > 0
          ? href("agents", { ...keptFilters(), with: "trouble" })
          : findings("", "silent"),
      tone: "bad",
    },
    { count: summary.hosts, text: "hosts", to: href("model", { ...keptFilters(), split: "host" }) },
    { count: summary.devices, text: "devices", to: href("model", keptFilters()) },
  ];
  return (
    <div class="tiles">
      {tiles.map(({ count, text, to, tone }) => (
        <a key={text} href={to} class={count > 0 ? tone : "zero"}>
          <b>{count.toLocaleString("en")}</b> {count === 1 ? text.replace(/s$/, "") : text}
        </a>
      ))}
    </div>
  );
}

function Worst(): JSX.Element | null {
  const findings = useLoad<List<BriefFinding>>(
    api("findings", { ...apiFilters(), form: "brief", limit: FINDINGS }),
  );
  if (findings.reply?.items.length === 0) return null;
  return (
    <Card
      title="Findings, the worst first"
      aside={<a href={href("findings", keptFilters())}>All findings</a>}
    >
      <Loaded from={findings}>{({ items }) => <FindingList findings={items} />}</Loaded>
    </Card>
  );
}

function Bandwidth(): JSX.Element {
  const { metric, picker, names } = useMetric(param("model"));
  const title =
    metric && !/memory\.(read|write|copy|triad)|bandwidth/.test(metric)
      ? "Results by model"
      : "Bandwidth by model";
  return (
    <Card
      title={title}
      aside={
        <>
          {picker}
          {metric && <StandingsDownload filter={{ ...apiFilters(), metric }} />}
        </>
      }
    >
      <Distribution filter={apiFilters()} metric={metric} failure={names.failure} />
    </Card>
  );
}

async function heatRows(): Promise<CsvRow[]> {
  const rows: CsvRow[] = [];
  for (let cursor: string | null = "0"; cursor !== null;) {
    const map: HeatMap = await call(api("heat-map", { ...apiFilters(), limit: HOSTS_PER_DOWNLOAD, cursor }));
    for (const { host, cells } of map.items)
      rows.push({
        host,
        ...Object.fromEntries(
          map.metrics.map((metric, i) => [`${metric} change`, cells[i]?.change ?? cells[i]?.standing]),
        ),
      });
    cursor = map.next;
  }
  return rows;
}

function Distances(): JSX.Element {
  const map = useLoad<HeatMap>(api("heat-map", { ...apiFilters(), ...paging("hosts", HOSTS) }));
  return (
    <Card
      title="Hosts against their cohorts"
      aside={Boolean(map.reply?.total) && <Download name="heat-map" rows={heatRows} />}
    >
      <Loaded from={map}>
        {(reply) =>
          reply.total === 0 ? (
            <Empty>
              No device here has a sibling to be judged against. Its own history is still watched.
            </Empty>
          ) : (
            <>
              <p class="muted">
                Each cell is the host's worst device against the siblings of its kind, in percent of speed; ×
                is a failure, and a gap was not measured. The worst hosts come first.
              </p>
              <HeatTable map={reply} />
              <Pager name="hosts" limit={HOSTS} list={reply} />
            </>
          )
        }
      </Loaded>
    </Card>
  );
}

export function FleetPage(): JSX.Element {
  const summary = useLoad<Summary>(api("summary", apiFilters()));
  const facets = useFacets();
  const { reply } = summary;
  if (summary.failure !== undefined) return <Failure message={summary.failure} />;
  const troubled = Boolean(reply?.troubled_hosts) && <TroubledAgents filter={deviceFilters()} />;
  if (reply && !reply.has_runs)
    return (
      <>
        {troubled}
        <FirstSteps enrolled={reply.enrolled_hosts} />
      </>
    );
  return (
    <>
      <Heading title={reply ? headline(reply) : "Fleet"} lead={reply && <Lead summary={reply} />}>
        <Filters facets={facets.reply} />
        <TimeFilter isOfPresent />
        {param("label") && <ReportLink of={{ label: params("label"), model: param("model") }} />}
        <MeasureNow of={apiFilters()} />
      </Heading>
      <Loaded from={summary}>{(counted) => <Counts summary={counted} />}</Loaded>
      <Worst />
      {troubled}
      <Bandwidth />
      <Distances />
    </>
  );
}
