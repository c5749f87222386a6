/** How agents are, and what has been asked of them. */
import type { JSX } from "preact";
import { api, listAll } from "../api/client";
import type { Agent, ChangedRequests, List, RunRequest } from "../api/types";
import { formatCount, formatSpan, formatTime, NONE } from "../format";
import { Action, type Choice } from "../parts/action";
import { Age, Badge, Card } from "../parts/basics";
import { HostLink, UidLink } from "../parts/links";
import { ListCard } from "../parts/list-card";
import { Loaded, useLoad } from "../parts/load";
import { pickersOf } from "../parts/measure-now";
import { type Column, type CsvRow, Download, pick, Table } from "../parts/table";
import { href, keptFilters, type Params } from "../route";

const REQUESTS = 10;
const TROUBLED = 5;

function Notices({ notices, silent, silenced_until }: Agent): JSX.Element {
  if (notices.length === 0 && !silent && !silenced_until) return <>{NONE}</>;
  return (
    <>
      {silent && (
        <div class="prose">
          <Badge of="silent" /> It has stopped reporting.
        </div>
      )}
      {silenced_until && (
        <div class="prose">
          <Badge of="silenced" /> until {formatTime(silenced_until)}
        </div>
      )}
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
  cell: Notices,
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

const cancellation = (body: object): Choice<ChangedRequests> => ({
  post: ["requests/cancel", body],
  done: ({ ids }) => `Cancelled ${formatCount(ids.length, "request")}. A run that has begun goes on.`,
  undo: ({ ids }) => ["requests/resume", { ids }],
});

const OF_REQUEST: Column<RunRequest>[] = [
  { title: "Asked", cell: ({ created_at }) => <Age time={created_at} /> },
  HOST,
  {
    title: "Device",
    cell: ({ device_id, uid }) =>
      device_id === null || uid === null ? "all" : <UidLink device={{ device_id, uid }} />,
  },
  {
    title: "Metrics",
    cell: ({ metrics, burn_s }) => (
      <span class="prose">
        {burn_s ? `a burn of ${formatSpan(burn_s)}` : metrics.join(", ") || "the usual"}
      </span>
    ),
  },
  {
    title: "By",
    cell: ({ finding }) =>
      finding ? (
        <>
          the server, for a <a href={href("finding", { id: finding })}>suspected finding</a>
        </>
      ) : (
        "an admin"
      ),
  },
  {
    title: "",
    cell: ({ id, state }) => (
      <Action
        {...cancellation({ ids: [id] })}
        isOff={state !== "waiting" && state !== "sent"}
        hint="The daemon drops it at its next check-in"
      >
        Cancel
      </Action>
    ),
  },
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
  silent: agent.silent ? "yes" : "no",
  notices: agent.notices.map(({ message }) => message).join("; "),
});

export function Agents({ filter }: { filter: Params }): JSX.Element {
  const download = (
    <Download name="agents" rows={async () => (await listAll<Agent>("agents", filter)).map(toCsv)} />
  );
  return (
    <ListCard<Agent>
      title="Enrolled hosts"
      path="agents"
      filter={filter}
      columns={[HOST, ...OF_AGENT]}
      aside={download}
      empty="No enrolled host matches the filters."
    />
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
  const cancelAll = (
    <Action
      {...cancellation({ ...pickersOf(filter), all: true })}
      hint="Every open request that matches the filters, also those on other pages"
    >
      Cancel all open
    </Action>
  );
  return (
    <ListCard<RunRequest>
      title="Requested runs"
      path="requests"
      filter={filter}
      limit={REQUESTS}
      columns={OF_REQUEST}
      keyOf={({ id }) => id}
      aside={cancelAll}
    />
  );
}
