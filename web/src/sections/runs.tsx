/** The runs of a device or a host, and the health readings taken with them. */
import type { JSX } from "preact";
import { api, listAll } from "../api/client";
import type { DeviceReadings, List, ListedRun } from "../api/types";
import { Sparkline } from "../charts/inline";
import { byModelAndUid, formatFact, formatTime } from "../format";
import { Badge, Card, Empty } from "../parts/basics";
import { DriverLink, RunLink, UidLink } from "../parts/links";
import { Loaded, useLoad } from "../parts/load";
import { type Column, type CsvRow, Download, Pager, paging, pick, Table } from "../parts/table";
import { describeHealth, readingsOf } from "../readings";
import { href, type Params } from "../route";

const RUNS = 15;

type Readings = DeviceReadings["runs"][number];

/** `runs` are one device's, the newest first. */
function Gauges({ runs }: { runs: [Readings, ...Readings[]] }): JSX.Element {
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

/** Each device's latest readings in the filter's time. */
export function Health({ filter }: { filter: Params }): JSX.Element {
  const devices = useLoad<List<DeviceReadings>>(api("readings", filter));
  return (
    <Loaded from={devices}>
      {({ items, next }) => {
        const all = [...items]
          .sort(byModelAndUid)
          .map((device) => ({ ...device, runs: device.runs.filter((run) => readingsOf(run).length > 0) }));
        const without = all.filter(({ runs }) => runs.length === 0);
        if (without.length === all.length) return <Empty>These runs carry no health readings.</Empty>;
        return (
          <>
            {all.map(
              ({ runs: [latest, ...earlier], ...device }) =>
                latest && (
                  <div key={device.device_id}>
                    <p class="muted">
                      {all.length > 1 && (
                        <strong>
                          <UidLink device={device} />{" "}
                        </strong>
                      )}
                      Under load, on <RunLink id={latest.id} time={latest.started_at} />.
                    </p>
                    <Gauges runs={[latest, ...earlier]} />
                  </div>
                ),
            )}
            {without.length > 0 && (
              <p class="muted">
                Without readings:
                {without.map((device) => (
                  <span key={device.device_id}>
                    {" "}
                    <UidLink device={device} />
                  </span>
                ))}
              </p>
            )}
            {next !== null && (
              <p class="muted">These are the first {all.length} devices. Each device's page has its own.</p>
            )}
          </>
        );
      }}
    </Loaded>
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
      cell: (run) => <RunLink id={run.id} time={run.started_at} />,
    },
    { title: "Device", cell: (run) => <UidLink device={run} /> },
    { title: "Driver", cell: (run) => <DriverLink driver={run.driver} /> },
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
  const runs = useLoad<List<ListedRun>>(api("runs", { ...filter, ...paging("runs", RUNS) }));
  return (
    <>
      <Card title="Health">
        <Health filter={filter} />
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
