/** The runs of a device or a host, and the health readings taken with them. */
import type { JSX } from "preact";
import { api, listAll } from "../api/client";
import type { List, ListedRun } from "../api/types";
import { Sparkline } from "../charts/inline";
import { groupBy } from "../charts/figure";
import { driverName, formatFact, formatTime, shortUid } from "../format";
import { Badge, Card, Empty } from "../parts/basics";
import { Loaded, type Loading, useLoad } from "../parts/load";
import { type Column, type CsvRow, Download, Pager, paging, pick, Table } from "../parts/table";
import { describeHealth, readingsOf } from "../readings";
import { href, type Params } from "../route";

const RUNS = 15;

export const useRuns = (filter: Params): Loading<List<ListedRun>> =>
  useLoad(api("runs", { ...filter, ...paging("runs", RUNS) }));

/** `runs` are one device's, the newest first. */
function Gauges({ runs }: { runs: [ListedRun, ...ListedRun[]] }): JSX.Element {
  const past = runs.map(readingsOf).reverse();
  return (
    <dl class="facts">
      {readingsOf(runs[0]).map(({ name, title, text }) => (
        <div key={name}>
          <dt>{title}</dt>
          <dd>
            {text}{" "}
            <Sparkline
              values={past.flatMap(
                (readings) => readings.find((reading) => reading.name === name)?.number ?? [],
              )}
            />
          </dd>
        </div>
      ))}
    </dl>
  );
}

export function Health({ runs }: { runs: ListedRun[] }): JSX.Element {
  const devices = groupBy(
    runs.filter((run) => run.excluded_at === null && readingsOf(run).length > 0),
    (run) => run.device_id,
  );
  if (devices.length === 0) return <Empty>These runs carry no health readings.</Empty>;
  return (
    <>
      {devices.map((own) => (
        <div key={own[0].device_id}>
          <p class="muted">
            {devices.length > 1 && <strong>{shortUid(own[0].uid)} </strong>}
            Under load, on {formatTime(own[0].started_at)}.
          </p>
          <Gauges runs={own} />
        </div>
      ))}
    </>
  );
}

function toCsv(run: ListedRun): CsvRow {
  const facts = Object.entries({ ...run.context, ...run.health }).map(
    ([name, value]) => [name, typeof value === "number" ? value : formatFact(value)] as const,
  );
  const own = {
    ...pick(run, "id", "started_at", "host", "uid", "model", "driver", "excluded_at", "disturbed"),
    signed: formatFact(run.signed),
  };
  return { ...own, ...Object.fromEntries(facts), ...own };
}

function columnsOf(runs: ListedRun[]): Column<ListedRun>[] {
  const newest = (run: ListedRun): ListedRun =>
    runs.find((other) => other.device_id === run.device_id) ?? run;
  return [
    {
      title: "Started",
      cell: (run) => <a href={href("run", { id: run.id })}>{formatTime(run.started_at)}</a>,
    },
    { title: "Device", cell: (run) => shortUid(run.uid) },
    { title: "Driver", cell: (run) => driverName(run.driver) },
    { title: "Kernel", cell: (run) => formatFact(run.context.kernel) },
    { title: "Health", cell: describeHealth },
    {
      title: "Source",
      cell: (run) => (
        <>
          {run.signed ? "signed" : "imported"}{" "}
          {run.excluded_at && (
            <span title={run.disturbed ?? undefined}>
              <Badge of={run.disturbed ? "disturbed" : "excluded"} />
            </span>
          )}
        </>
      ),
    },
    {
      title: "",
      isNumeric: true,
      cell: (run) =>
        newest(run) !== run && (
          <a href={href("compare", { of: [`run:${run.id}`, `run:${newest(run).id}`] })}>
            Compare with {formatTime(newest(run).started_at).slice(5, 10)}
          </a>
        ),
    },
  ];
}

export function HealthAndRuns({ filter }: { filter: Params }): JSX.Element {
  const runs = useRuns(filter);
  return (
    <>
      <Card title="Health">
        <Loaded from={runs}>{({ items }) => <Health runs={items} />}</Loaded>
      </Card>
      <Card
        title="Runs"
        aside={
          <Download name="runs" rows={async () => (await listAll<ListedRun>("runs", filter)).map(toCsv)} />
        }
      >
        <Loaded from={runs}>
          {(list) => (
            <>
              {list.items.length > 0 ? (
                <Table columns={columnsOf(list.items)} rows={list.items} />
              ) : (
                <Empty>There are no runs in this time.</Empty>
              )}
              <Pager name="runs" limit={RUNS} list={list} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}
