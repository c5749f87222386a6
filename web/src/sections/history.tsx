import type { JSX } from "preact";
import { api, listAll } from "../api/client";
import type { History, Series } from "../api/types";
import { groupBy } from "../charts/figure";
import { HistoryChart } from "../charts/history";
import { Card, Empty, MetricNote } from "../parts/basics";
import { UrlSelect } from "../parts/filters";
import { Loaded, useLoad } from "../parts/load";
import { type CsvRow, Download } from "../parts/table";
import type { Params } from "../route";

/** Only these share an axis. */
const kindOf = ({
  model,
  platform,
  method,
  unit,
}: Pick<Series, "model" | "platform" | "method" | "unit">): string =>
  JSON.stringify([model, platform, method, unit]);

export function Histories({ filter, isExplained }: { filter: Params; isExplained?: boolean }): JSX.Element {
  const history = useLoad<History>(api("history", { ...filter, follow: filter.device_id ? "card" : null }));
  return (
    <Loaded from={history}>
      {({ series, bands, events, total }) => {
        const charts = groupBy(
          series.filter(({ points, days }) => points.length + days.length > 0),
          kindOf,
        );
        charts.sort((a, b) => b.length - a.length);
        if (charts.length === 0) return <Empty>There are no results of this metric in this time.</Empty>;
        return charts.map((lines, i) => (
          <div key={kindOf(lines[0])}>
            {!isExplained && (i === 0 || lines[0].unit !== charts[0]?.[0].unit) && (
              <MetricNote of={lines[0]} />
            )}
            {charts.length > 1 && (
              <h3>
                {lines[0].model}{" "}
                <small>
                  {lines[0].platform}, method {lines[0].method}
                </small>
              </h3>
            )}
            <HistoryChart
              lines={lines}
              band={bands.find((band) => kindOf(band) === kindOf(lines[0]))}
              noted={events}
            />
            {i === charts.length - 1 && total > series.length && (
              <p class="muted">
                These are {series.length} of {total} histories. Each device's page has its own.
              </p>
            )}
          </div>
        ));
      }}
    </Loaded>
  );
}

/** One of `metrics` over time, with a choice among them. */
export function HistoryCard({
  filter,
  metrics,
  metric,
}: {
  filter: Params;
  metrics: string[];
  metric: string;
}): JSX.Element {
  const shown = { ...filter, metric };
  const aside = (
    <>
      <UrlSelect name="metric" label="Metric" options={metrics} value={metric} />
      <a class="button quiet" href={api("measurements.csv", shown)} aria-label="Download history as CSV">
        CSV
      </a>
      <Download name="days" rows={async () => await listAll<CsvRow>("days", shown)}>
        Daily CSV
      </Download>
    </>
  );
  return (
    <Card title="History" aside={aside}>
      <Histories filter={shown} />
    </Card>
  );
}
