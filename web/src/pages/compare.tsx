/** Devices, hosts or runs side by side, each against the first. */
import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { api, MOST_SIDES } from "../api/client";
import { readCurves } from "../api/document";
import type { ComparedMetric, Comparison, Contrast, Side } from "../api/types";
import { CurveChart } from "../charts/curve";
import { colourOf, groupBy, Legend } from "../charts/figure";
import { Whisker } from "../charts/inline";
import { deviceName, formatFact, formatNumber, formatTime, inWords, NONE } from "../format";
import { Badge, Card, Empty, Heading, MetricName } from "../parts/basics";
import { Select } from "../parts/filters";
import { DeviceLink, hostHref, Linked, type Name, namesOfDevice, namesOfDrivers } from "../parts/links";
import { Loaded, useLoad } from "../parts/load";
import { type Match, Search } from "../parts/search";
import { type Column, type CsvRow, Download, pick, Table } from "../parts/table";
import { amend, amended, href, param, params } from "../route";

const LEAST_REACH = 0.05;
const MILD: Record<string, string> = {
  noise: "within noise",
  unclear: "may be noise",
  usual: "as among healthy siblings",
  slight: "real, but under 1%",
};

function nameOf(side: Side): string {
  if (side.kind === "host") return side.host;
  return side.kind === "run" ? `${deviceName(side)}, ${formatTime(side.time)}` : deviceName(side);
}

const SideLink = ({ side }: { side: Side }): JSX.Element => (
  <a href={side.kind === "host" ? hostHref(side.host) : href(side.kind, { id: side.run ?? side.device_id })}>
    {nameOf(side)}
  </a>
);

function Sides({ sides }: { sides: Side[] }): JSX.Element {
  const others = (side: Side): string[] => sides.filter((other) => other !== side).map(({ of }) => of);
  return (
    <div class="sides">
      {sides.map((side, i) => (
        <div key={i} class="card">
          <strong>
            <SideLink side={side} />
          </strong>
          <p class="muted">
            {side.devices > 1 && `${side.devices} × `}
            {side.model}
          </p>
          <div class="controls">
            {i === 0 ? (
              <Badge of="baseline" />
            ) : (
              <a href={amended({ of: [side.of, ...others(side)] })}>Make it the baseline</a>
            )}
            <a href={amended({ of: others(side) })} aria-label={`Remove ${nameOf(side)}`}>
              Remove
            </a>
          </div>
        </div>
      ))}
    </div>
  );
}

function Reading({ cell }: { cell: Contrast | null | undefined }): JSX.Element {
  return (
    <>
      {cell && cell.status !== "ok" && <Badge of={cell.status} />}{" "}
      {cell?.value === null || formatNumber(cell?.value)}
      {cell?.slowest !== undefined && <small> slowest {formatNumber(cell.slowest, cell.value)}</small>}
    </>
  );
}

function Ratio({
  cell,
  reach,
  isRoomy,
}: {
  cell: Contrast | null | undefined;
  reach: number;
  isRoomy: boolean;
}): JSX.Element {
  if (typeof cell?.ratio !== "number" || !cell.verdict) return <>{NONE}</>;
  const { ratio, verdict } = cell;
  const [low, high] = [cell.low ?? ratio, cell.high ?? ratio];
  const digits = ratio < 0.1 ? 4 : ratio < 10 ? 3 : 1;
  return (
    <span class={isRoomy ? "ratio" : "ratio tight"}>
      {isRoomy && (
        <Whisker
          change={Math.log(ratio)}
          low={Math.log(low)}
          high={Math.log(high)}
          reach={reach}
          verdict={verdict}
        />
      )}
      <strong>×{ratio.toFixed(digits)}</strong>{" "}
      <small>
        {low.toFixed(digits)} – {high.toFixed(digits)}
      </small>{" "}
      {MILD[verdict] ? <span class="muted">{MILD[verdict]}</span> : <Badge of={verdict} />}
    </span>
  );
}

function Metrics({ comparison: { sides, metrics } }: { comparison: Comparison }): JSX.Element {
  const reach = Math.max(
    LEAST_REACH,
    ...metrics.flatMap((row) => row.sides.map((cell) => Math.abs(Math.log(cell?.ratio ?? 1)))),
  );
  const isRepeated = (row: ComparedMetric): boolean =>
    metrics.some((other) => other !== row && other.metric === row.metric);
  const columns: Column<ComparedMetric>[] = [
    {
      title: "Metric",
      cell: (row) => (
        <>
          <MetricName of={row} />
          {isRepeated(row) && <small>, method {row.method}</small>}
          {row.assumes_noise && " *"}
        </>
      ),
    },
    ...sides.flatMap((side, i): Column<ComparedMetric>[] => [
      { title: <SideLink side={side} />, isNumeric: true, cell: (row) => <Reading cell={row.sides[i]} /> },
      ...(i === 0
        ? []
        : [
            {
              title: "Speed against the baseline",
              cell: (row: ComparedMetric) => (
                <Ratio cell={row.sides[i]} reach={reach} isRoomy={sides.length === 2} />
              ),
            },
          ]),
    ]),
  ];
  const rows = (): CsvRow[] =>
    metrics.flatMap((row) =>
      sides.flatMap((side, i) => {
        const cell = row.sides[i];
        return cell
          ? [
              {
                side: nameOf(side),
                ...pick(row, "metric", "method", "unit", "better"),
                ...pick(cell, "status", "value", "slowest", "ratio", "low", "high", "verdict"),
              },
            ]
          : [];
      }),
    );
  return (
    <Card title="Every metric" aside={<Download name="comparison" rows={rows} />}>
      <p class="muted">
        A ratio under 1 is slower, whichever way the metric runs. Its 95% interval is from the noise between
        runs.
        {sides.some(({ devices }) => devices > 1) && " A host's value is the geometric mean of its devices."}
        {metrics.some((row) => row.assumes_noise) &&
          " * No device has two runs, so the noise is assumed: 2% or more."}
      </p>
      {metrics.length > 0 ? (
        <Table columns={columns} rows={metrics} />
      ) : (
        <Empty>These have no analysed results yet.</Empty>
      )}
    </Card>
  );
}

function Setups({ sides }: { sides: Side[] }): JSX.Element {
  const valueOf = (side: Side, key: string): string => {
    const value = new Map(Object.entries(side.setup ?? {})).get(key);
    return formatFact(key.endsWith("_bytes") && Number(value) > 0 ? Number(value) : value, key);
  };
  const namesIn = (side: Side, key: string): Name[] =>
    key === "driver"
      ? namesOfDrivers(
          ...valueOf(side, key)
            .split(", ")
            .filter((driver) => driver !== NONE),
        )
      : namesOfDevice(side);
  const keys = [...new Set(sides.flatMap(({ setup }) => Object.keys(setup ?? {})))].sort();
  const differing = keys.filter((key) => new Set(sides.map((side) => valueOf(side, key))).size > 1);
  const columns: Column<string>[] = [
    { title: "What", cell: inWords },
    ...sides.map((side) => ({
      title: <SideLink side={side} />,
      cell: (key: string) => (
        <span class="prose">
          <Linked text={valueOf(side, key)} names={namesIn(side, key)} />
        </span>
      ),
    })),
  ];
  return (
    <Card title="What differs in their set-up">
      {differing.length > 0 ? (
        <Table columns={columns} rows={differing} />
      ) : (
        <Empty>Nothing that was recorded.</Empty>
      )}
    </Card>
  );
}

function Curves({ sides }: { sides: Side[] }): JSX.Element {
  const charts = useMemo(() => {
    const all = sides.flatMap((side, index) =>
      readCurves(side.curves).map((curve) => ({ ...curve, index, side })),
    );
    return groupBy(all, ({ title, x, y }) => JSON.stringify([title, x, y]));
  }, [sides]);
  return (
    <div class="pair">
      {charts.map((curves, i) => (
        <Card key={i} title={curves[0].title || `${curves[0].y.label} by ${curves[0].x.label}`}>
          <CurveChart curves={curves} colours={curves.map(({ index }) => index)} />
          <Legend
            keys={curves.map(({ side, index }) => ({
              text: side.kind === "host" ? <DeviceLink device={side} /> : <SideLink side={side} />,
              colour: colourOf(index),
            }))}
          />
        </Card>
      ))}
    </div>
  );
}

/** For hosts with more than one kind of device. */
function KindPicker({ sides }: { sides: Side[] }): JSX.Element | null {
  const keyOf = ({ model, platform }: Side["choices"][number]): string => JSON.stringify({ model, platform });
  const kinds = groupBy(
    sides.flatMap(({ choices }) => choices),
    keyOf,
  ).map(([first]) => first);
  if (!sides[0] || sides.every(({ choices }) => choices.length < 2)) return null;
  const current =
    kinds.find(({ model, platform }) => model === param("model") && platform === param("platform")) ??
    sides[0];
  return (
    <Select
      label="Devices"
      value={keyOf(current)}
      options={kinds.map((kind) => [keyOf(kind), `${kind.model}, ${kind.platform}`])}
      onPick={(key) => amend({ ...kinds.find((kind) => keyOf(kind) === key) })}
    />
  );
}

export function ComparePage(): JSX.Element {
  const of = params("of");
  const comparison = useLoad<Comparison>(
    of.length > 0 ? api("comparison", { of, model: param("model"), platform: param("platform") }) : null,
  );
  const add = ({ side }: Match): string | null =>
    side && !of.includes(side) ? amended({ of: [...of, side] }) : null;
  return (
    <>
      <Heading title="Compare" lead={`Up to ${MOST_SIDES} hosts, devices or runs, each against the first.`}>
        {of.length > 0 && <KindPicker sides={comparison.reply?.sides ?? []} />}
        {of.length < MOST_SIDES && <Search label="Add a host, device or run id" linkOf={add} />}
      </Heading>
      {of.length === 0 ? (
        <div class="card">
          <Empty>Add the baseline first: type a host's name in the box above.</Empty>
        </div>
      ) : (
        <Loaded from={comparison}>
          {(reply) => (
            <>
              <Sides sides={reply.sides} />
              {reply.sides.length > 1 ? (
                <>
                  <Metrics comparison={reply} />
                  <Setups sides={reply.sides} />
                  <Curves sides={reply.sides} />
                </>
              ) : (
                <div class="card">
                  <Empty>Now add what to compare it with.</Empty>
                </div>
              )}
            </>
          )}
        </Loaded>
      )}
    </>
  );
}
