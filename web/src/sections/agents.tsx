/** How agents are, and what has been asked of them. */
import type { JSX } from "preact";
import { api, listAll } from "../api/client";
import type { Agent, List, Notice, RunRequest } from "../api/types";
import { formatSpan, formatTime, NONE, shortUid } from "../format";
import { Age, Badge, Card, Empty, HostLink } from "../parts/basics";
import { Loaded, useLoad } from "../parts/load";
import { type Column, type CsvRow, Download, Pager, paging, pick, Table } from "../parts/table";
import { href, keptFilters, type Params } from "../route";

const AGENTS = 25;
const REQUESTS = 10;
const TROUBLED = 5;

function Notices({ notices }: { notices: Notice[] }): JSX.Element {
  return (
    <>
      {notices.map(({ kind, message, since }) => (
        <div key={kind + message} class="prose" title={since && `Since ${formatTime(since)}`}>
          <Badge of={kind === "busy" ? kind : "suspected"}>{kind}</Badge> {message}
        </div>
      ))}
    </>
  );
}

function nextRun({ daemon, next_run_at, quiet_until, revoked }: Agent): string {
  if (revoked) return "none: its key is revoked";
  if (!daemon || !next_run_at) return "no daemon";
  return formatTime(next_run_at) + (quiet_until ? `; quiet until ${formatTime(quiet_until)}` : "");
}

const HOST: Column<{ host: string }> = { title: "Host", cell: ({ host }) => <HostLink host={host} /> };
const NOTICES: Column<Agent> = {
  title: "Notices",
  cell: ({ notices }) => (notices.length > 0 ? <Notices notices={notices} /> : NONE),
};
const CHECKED_IN: Column<Agent> = {
  title: "Checked in",
  cell: ({ checked_in_at }) => (checked_in_at ? <Age time={checked_in_at} /> : "never"),
};
const OF_AGENT: Column<Agent>[] = [
  CHECKED_IN,
  { title: "Next run", cell: nextRun },
  { title: "Version", cell: ({ version }) => version ?? NONE },
  { title: "Spooled", isNumeric: true, cell: ({ spooled }) => spooled ?? NONE },
  NOTICES,
];

const OF_REQUEST: Column<RunRequest>[] = [
  { title: "Asked", cell: ({ created_at }) => <Age time={created_at} /> },
  HOST,
  { title: "Device", cell: ({ uid }) => (uid === null ? "all" : shortUid(uid)) },
  {
    title: "Metrics",
    cell: ({ metrics, burn_s }) => (
      <span class="prose">
        {burn_s ? `a burn of ${formatSpan(burn_s)}` : metrics.join(", ") || "the usual"}
      </span>
    ),
  },
  { title: "By", cell: ({ finding }) => (finding ? "the server, for a suspected finding" : "an admin") },
  {
    title: "State",
    cell: ({ state, refusal }) => (
      <span class="prose">
        <Badge of={state} /> {refusal}
      </span>
    ),
  },
];

const toCsv = (agent: Agent): CsvRow => ({
  ...pick(agent, "host", "version", "checked_in_at", "next_run_at", "quiet_until", "spooled"),
  notices: agent.notices.map(({ message }) => message).join("; "),
});

export function Agents({ filter }: { filter: Params }): JSX.Element {
  const agents = useLoad<List<Agent>>(api("agents", { ...filter, ...paging("agents", AGENTS) }));
  const download = (
    <Download name="agents" rows={async () => (await listAll<Agent>("agents", filter)).map(toCsv)} />
  );
  return (
    <Card title="Enrolled hosts" aside={download}>
      <Loaded from={agents}>
        {(list) => (
          <>
            {list.items.length > 0 ? (
              <Table columns={[HOST, ...OF_AGENT]} rows={list.items} />
            ) : (
              <Empty>No enrolled host passes the filters.</Empty>
            )}
            <Pager name="agents" limit={AGENTS} list={list} />
          </>
        )}
      </Loaded>
    </Card>
  );
}

export function AgentOfHost({ agent }: { agent: Agent }): JSX.Element {
  return (
    <Card title="Agent">
      <Table columns={OF_AGENT} rows={[agent]} />
      {agent.released_until && <p>A new key may take this name until {formatTime(agent.released_until)}.</p>}
    </Card>
  );
}

/** Nothing while all is well. */
export function TroubledAgents({ filter }: { filter: Params }): JSX.Element | null {
  const agents = useLoad<List<Agent>>(api("agents", { ...filter, with: "trouble", limit: TROUBLED }));
  if (agents.failure === undefined && !agents.reply?.items.length) return null;
  return (
    <Card
      title="Agents in trouble"
      aside={<a href={href("agents", { ...keptFilters(), with: "trouble" })}>All of them</a>}
    >
      <Loaded from={agents}>
        {({ items }) => <Table columns={[HOST, NOTICES, CHECKED_IN]} rows={items} />}
      </Loaded>
    </Card>
  );
}

/** Nothing if there are none. */
export function Requests({ filter }: { filter: Params }): JSX.Element | null {
  const requests = useLoad<List<RunRequest>>(api("requests", { ...filter, ...paging("requests", REQUESTS) }));
  if (requests.failure === undefined && !requests.reply?.items.length) return null;
  return (
    <Card title="Requested runs">
      <Loaded from={requests}>
        {(list) => (
          <>
            <Table columns={OF_REQUEST} rows={list.items} />
            <Pager name="requests" limit={REQUESTS} list={list} />
          </>
        )}
      </Loaded>
    </Card>
  );
}
