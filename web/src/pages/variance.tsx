/** Where the spread comes from. */
import type { JSX } from "preact";
import { api } from "../api/client";
import type { DeviceName, List, Part, Variance } from "../api/types";
import { colourOf, groupBy, Legend } from "../charts/figure";
import { StackedBar } from "../charts/inline";
import { formatCount, formatNumber, formatPercent, inWords } from "../format";
import { Card, Empty, Heading, MetricName } from "../parts/basics";
import { ModelFilter, useFacets } from "../parts/filters";
import { DeviceLink } from "../parts/links";
import { Failure, Loaded, useLoad } from "../parts/load";
import { type Column, type CsvRow, Download, pick, Table } from "../parts/table";
import { href, param } from "../route";

const PARTS: Part[] = ["within_run", "between_runs", "between_devices", "between_hosts", "between_drivers"];
const NOISIEST = 10;

function Shares({ of, note = "" }: { of: Variance["share"]; note?: string }): JSX.Element {
  const parts = PARTS.map((part, i) => ({
    share: of[part] ?? 0,
    colour: colourOf(i),
    title: `${inWords(part)}${note}: ${formatPercent(of[part])}`,
  }));
  return <StackedBar parts={parts.filter(({ share }) => share > 0)} />;
}

/** The figure without the outliers and, where they change it, the one with them. */
function Spread({ row, part }: { row: Variance; part: Part }): JSX.Element {
  const { spread, share, with_outliers } = row;
  const [text, whole] = [formatPercent(spread[part]), formatPercent(with_outliers.spread[part])];
  return (
    <>
      {PARTS.every((other) => (share[other] ?? 0) <= (share[part] ?? -1)) ? <strong>{text}</strong> : text}
      {whole !== text && (
        <small>
          <br />({whole})
        </small>
      )}
    </>
  );
}

function Metric({ row }: { row: Variance }): JSX.Element {
  const { outliers, hosts, failed } = row.left_out;
  const parts = [
    outliers > 0 && `${formatCount(outliers, "outlier")} on ${formatCount(hosts, "host")}`,
    failed > 0 && `${failed.toLocaleString("en")} failed`,
  ].filter(Boolean);
  return (
    <>
      <MetricName of={row} to={href("model", { model: row.model, metric: row.metric })} />
      {parts.length > 0 && (
        <small>
          <br />
          Left out: {parts.join(", ")}
        </small>
      )}
    </>
  );
}

const COLUMNS: Column<Variance>[] = [
  { title: "Metric", cell: (row) => <Metric row={row} /> },
  { title: "Typical", isNumeric: true, cell: ({ typical }) => formatNumber(typical) },
  {
    title: "Share of the variance",
    cell: ({ share, left_out, with_outliers }) => (
      <>
        <Shares of={share} />
        {left_out.outliers > 0 && <Shares of={with_outliers.share} note=", with outliers" />}
      </>
    ),
  },
  ...PARTS.map((part): Column<Variance> => ({
    title:
      part === "within_run"
        ? "In a run"
        : part.replace(/between_(.)/, (_, first: string) => first.toUpperCase()),
    hint: `Standard deviation ${inWords(part)}`,
    isNumeric: true,
    cell: (row) => <Spread row={row} part={part} />,
  })),
  {
    title: "Least step",
    hint: "The smallest loss that shows once it has lasted three runs",
    isNumeric: true,
    cell: ({ detectable }) => formatPercent(detectable.step),
  },
  {
    title: "Least outlier",
    hint: "How much slower than its siblings a device must be to show",
    isNumeric: true,
    cell: ({ detectable }) => formatPercent(detectable.outlier),
  },
];

function toCsv(row: Variance): CsvRow {
  const prefixed = (prefix: string, figures: CsvRow): CsvRow =>
    Object.fromEntries(Object.entries(figures).map(([name, value]) => [`${prefix}_${name}`, value]));
  return {
    ...pick(row, "model", "metric", "unit", "better", "devices", "hosts", "typical"),
    ...prefixed("spread", row.spread),
    ...prefixed("share", row.share),
    ...prefixed("detectable", row.detectable),
    ...prefixed("left_out", row.left_out),
    ...prefixed("spread_with_outliers", row.with_outliers.spread),
  };
}

type Noisy = DeviceName & { metric: string; spread: number; usual: number };

const NOISY_COLUMNS: Column<Noisy>[] = [
  { title: "Device", cell: (row) => <DeviceLink device={row} metric={row.metric} /> },
  { title: "Metric", cell: ({ metric }) => metric },
  { title: "Its noise", isNumeric: true, cell: ({ spread }) => <strong>±{formatPercent(spread)}</strong> },
  { title: "A typical device's", isNumeric: true, cell: ({ usual }) => `±${formatPercent(usual)}` },
  { title: "Times as noisy", isNumeric: true, cell: ({ spread, usual }) => (spread / usual).toFixed(1) },
];

function Cohort({ rows }: { rows: [Variance, ...Variance[]] }): JSX.Element {
  const [{ platform }] = rows;
  const most = (field: "devices" | "hosts"): number => Math.max(...rows.map((row) => row[field]));
  const noisy = rows
    .flatMap(({ noisiest, metric, spread }) =>
      noisiest.map((device) => ({ ...device, metric, usual: spread.between_runs ?? 0 })),
    )
    .filter(({ usual }) => usual > 0)
    .sort((a, b) => b.spread / b.usual - a.spread / a.usual);
  return (
    <>
      <Card
        title="Where the spread comes from"
        aside={<Download name="variance" rows={() => rows.map(toCsv)} />}
      >
        <p class="muted">
          {formatCount(most("devices"), "device")} on {formatCount(most("hosts"), "host")}
          {platform && `, under ${platform}`}. The figures are standard deviations within a run and between
          runs, devices, hosts and drivers. They leave out outliers and failed devices; a second bar and the
          figures in brackets count the outliers too. A dash means that there are too few results for that
          figure.
        </p>
        <Legend keys={PARTS.map((part, i) => ({ text: inWords(part), colour: colourOf(i) }))} />
        <Table columns={COLUMNS} rows={rows} />
      </Card>
      <Card
        title="The noisiest devices"
        aside={
          noisy.length > 0 && (
            <Download
              name="noisiest"
              rows={() => noisy.map((row) => pick(row, "host", "uid", "metric", "spread", "usual"))}
            />
          )
        }
      >
        {noisy.length > 0 ? (
          <Table columns={NOISY_COLUMNS} rows={noisy.slice(0, NOISIEST)} />
        ) : (
          <Empty>No device has enough runs to tell its noise.</Empty>
        )}
      </Card>
    </>
  );
}

export function VariancePage(): JSX.Element {
  const facets = useFacets();
  const model = param("model") || facets.reply?.models[0];
  const variances = useLoad<List<Variance>>(
    model === undefined && !facets.reply ? null : api("variance", { model }),
  );
  if (facets.failure !== undefined) return <Failure message={facets.failure} />;
  return (
    <>
      <Heading
        title="Variance"
        lead="Why equal devices do not read the same, and how small a loss can still be seen."
      >
        <ModelFilter facets={facets.reply} current={model ?? ""} />
      </Heading>
      <Loaded from={variances}>
        {({ items }) =>
          items.length > 0 ? (
            groupBy(items, ({ cohort }) => cohort).map((rows) => <Cohort key={rows[0].cohort} rows={rows} />)
          ) : (
            <div class="card">
              <Empty>There are no results to analyse.</Empty>
            </div>
          )
        }
      </Loaded>
    </>
  );
}
