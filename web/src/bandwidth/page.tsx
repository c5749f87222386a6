/** Memory bandwidth by device, across hosts. */
import type { JSX } from "preact";
import { MEASUREMENTS_CSV } from "../api";
import { formatCount } from "../format";
import { type SetQuery, useQuery } from "../query";
import { BandwidthChart } from "./chart";
import { arrange, METRICS, type Row, search, valueOf } from "./rows";
import { BandwidthTable } from "./table";

const ROWS_PER_PAGE = 40;

function Summary({ rows }: { rows: Row[] }): JSX.Element {
  const hosts = new Set(rows.map((row) => row.device.host)).size;
  const troubled = rows.filter((row) =>
    METRICS.some(({ name }) => ["failed", "timeout"].includes(row.results.get(name)?.status ?? "")),
  ).length;
  return (
    <p class="muted">
      The latest results of {formatCount(rows.length, "device")} on {formatCount(hosts, "host")}.{" "}
      {troubled > 0 && <span class="fault">A measurement failed on {formatCount(troubled, "device")}.</span>}
    </p>
  );
}

function Explanation({ rows, metric }: { rows: Row[]; metric: string }): JSX.Element {
  const results = rows.flatMap((row) => row.results.get(metric) ?? []);
  const methods = new Set(results.map((result) => result.method));
  return (
    <p class="muted">
      <code>{metric}</code> {results.find((result) => result.description)?.description} Each value is a
      median, with its 95% interval. Within a model the slowest comes first.{" "}
      {methods.size > 1 && (
        <span class="fault">
          These agents use different methods, so not all values compare; point at one to see its method.
        </span>
      )}
    </p>
  );
}

function Pager({ page, pages, setQuery }: { page: number; pages: number; setQuery: SetQuery }): JSX.Element {
  return (
    <nav class="pager" aria-label="Pages">
      <button disabled={page === 1} onClick={() => setQuery({ page: String(page - 1) })}>
        Previous
      </button>
      Page {page} of {pages}
      <button disabled={page === pages} onClick={() => setQuery({ page: String(page + 1) })}>
        Next
      </button>
    </nav>
  );
}

export function BandwidthPage({ rows }: { rows: Row[] }): JSX.Element {
  const [query, setQuery] = useQuery();
  const metric = (METRICS.find(({ name }) => name === query.get("metric")) ?? METRICS[0]).name;
  const searched = query.get("search") ?? "";
  const matching = arrange(search(rows, searched), metric);
  const pages = Math.ceil(matching.length / ROWS_PER_PAGE);
  const page = Math.max(1, Math.min(parseInt(query.get("page") ?? "") || 1, pages));
  const shown = matching.slice((page - 1) * ROWS_PER_PAGE, page * ROWS_PER_PAGE);
  const largest = matching.reduce((most, row) => Math.max(most, valueOf(row, metric) ?? 0), 0);

  return (
    <>
      <h1>Memory bandwidth</h1>
      <Summary rows={rows} />
      <div class="controls">
        <div class="switch" role="group" aria-label="Metric">
          {METRICS.map(({ name, title }) => (
            <button
              key={name}
              aria-pressed={name === metric}
              onClick={() => setQuery({ metric: name, page: "" })}
            >
              {title}
            </button>
          ))}
        </div>
        <input
          type="search"
          aria-label="Search"
          placeholder="Host, model, driver or label"
          value={searched}
          onInput={(event) => setQuery({ search: event.currentTarget.value, page: "" }, true)}
        />
        {pages > 1 && <Pager page={page} pages={pages} setQuery={setQuery} />}
        <a href={MEASUREMENTS_CSV}>All measurements as CSV</a>
      </div>
      {shown.length === 0 ? (
        <p class="card">No device matches “{searched}”.</p>
      ) : (
        <>
          <section class="card">
            <Explanation rows={matching} metric={metric} />
            <BandwidthChart rows={shown} metric={metric} largest={largest} />
          </section>
          <section class="card">
            <BandwidthTable rows={shown} />
          </section>
        </>
      )}
    </>
  );
}
