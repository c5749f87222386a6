/** The curves that a result brings along: lines, a map of bars, or a timeline. */
import * as Plot from "@observablehq/plot";
import type { JSX } from "preact";
import type { Axis, Curve, Point } from "../api/document";
import { formatBytes, formatNumber, formatValue } from "../format";
import { CHARACTER_PX, colourOf, dashesOf, Figure, groupBy, type Key, Legend } from "./figure";

const HEIGHT_PX = 250;
const ROW_PX = 30;
const PAUSE_IN_STEPS = 5;
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

const titleOf = ({ label, unit }: Axis): string => (unit && unit !== "bytes" ? `${label}, ${unit}` : label);
const valueOn = (axis: Axis, value: number): string =>
  axis.unit === "bytes" ? formatBytes(value) : formatValue(value, axis.unit);
const namesOf = (points: Point[], field: "series" | "label"): string[] => [
  ...new Set(points.map((point) => point[field])),
];

/** Round ticks on a logarithmic axis: powers of two for sizes, else of ten, with steps between if there are few. */
function logTicks(values: number[], base: number, most: number): number[] {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const [first, last] = [
    Math.floor(Math.log(low) / Math.log(base)),
    Math.ceil(Math.log(high) / Math.log(base)),
  ];
  const stride = Math.ceil((last - first) / most) || 1;
  const powers = Array.from({ length: last - first + 1 }, (_, i) => first + i).filter(
    (power) => power % stride === 0,
  );
  const steps = base === 10 && (last - first) * 2 <= most ? [1, 2, 5] : [1];
  return powers
    .flatMap((power) => steps.map((step) => step * base ** power))
    .filter((tick) => tick >= low * 0.9 && tick <= high * 1.1);
}

const scaleOf = ({ isLog }: Axis): Plot.ScaleOptions => ({ type: isLog ? "log" : "linear", inset: 6 });

/** Plot would leave some of a logarithmic axis's labels out, so they are given as text. */
function guideOf(axis: Axis, values: number[], most: number): Plot.AxisXOptions & Plot.AxisYOptions {
  const isBytes = axis.unit === "bytes";
  return {
    label: titleOf(axis),
    labelArrow: "none",
    tickSize: 0,
    ticks: axis.isLog ? logTicks(values, isBytes ? 2 : 10, most) : most,
    text: (tick: number) =>
      isBytes && tick > 0
        ? formatBytes(tick)
        : tick > 0 && tick < 0.001
          ? tick.toExponential(0)
          : compact.format(tick),
  };
}

/** A line over time is not drawn across a pause, such as that between two phases of a burn. */
function stretchesOf(line: Point[], x: Axis): Point[][] {
  const steps = line.map((point, i) => point.x - (line[i - 1] ?? point).x);
  const usual = [...steps].sort((a, b) => a - b)[steps.length >> 1] ?? 0;
  const stretches: Point[][] = [[]];
  for (const [i, point] of line.entries()) {
    if (x.label === "time" && !x.isLog && (steps[i] ?? 0) > PAUSE_IN_STEPS * usual) stretches.push([]);
    stretches.at(-1)?.push(point);
  }
  return stretches;
}

/** Several curves share the first one's axes. Then the colour tells the curve, and the dashes the series. */
function lineOptions(
  curves: [Curve, ...Curve[]],
  colours: number[] | undefined,
  width: number,
): Plot.PlotOptions {
  const [{ x, y }] = curves;
  const all = curves.flatMap(({ points }) => points);
  const series = namesOf(all, "series");
  const across = guideOf(
    x,
    all.map((point) => point.x),
    width / 80,
  );
  const up = guideOf(
    y,
    all.map((point) => point.y),
    6,
  );
  const lines = curves.flatMap(({ points }, i) =>
    groupBy(points, (point) => point.series).map((line) => {
      const index = series.indexOf(line[0].series);
      const colour = colourOf(colours?.[i] ?? index);
      return [
        stretchesOf(line, x).map((stretch) =>
          Plot.line(stretch, { x: "x", y: "y", stroke: colour, strokeDasharray: dashesOf(index) }),
        ),
        Plot.dot(line, { x: "x", y: "y", r: line.length > 60 ? 1 : 2, fill: colour }),
      ];
    }),
  );
  return {
    height: HEIGHT_PX,
    marginLeft: 48,
    marginTop: 26,
    marginBottom: 36,
    x: scaleOf(x),
    y: { ...scaleOf(y), zero: !y.isLog },
    marks: [
      Plot.gridX({ ticks: across.ticks }),
      Plot.gridY({ ticks: up.ticks }),
      Plot.axisX({ ...across, labelAnchor: "center" }),
      Plot.axisY(up),
      y.unit === "x"
        ? [Plot.ruleY([1]), Plot.text(["break-even"], { y: () => 1, frameAnchor: "left", dx: 4, dy: -8 })]
        : null,
      lines,
      Plot.tip(
        all,
        Plot.pointer({
          x: "x",
          y: "y",
          title: (point: Point) => `${point.series}\n${valueOn(x, point.x)}: ${valueOn(y, point.y)}`,
        }),
      ),
    ],
  };
}

/** A row for each series. The shade is the distance from the row's least value. */
function mapOptions({ x, y, points }: Curve): Plot.PlotOptions {
  const rows = namesOf(points, "series");
  const cells = groupBy(points, (point) => point.series).flatMap((row) => {
    const least = Math.min(...row.map((point) => point.y));
    return row.map((point) => ({ ...point, times: point.y / least }));
  });
  const shade = ({ times }: { times: number }): string =>
    `var(--heat-${times >= 3 ? "slow" : times >= 1.25 ? "low" : "usual"})`;
  const place = { x: "label", y: "series" };
  return {
    height: rows.length * ROW_PX + 44,
    marginTop: 40,
    marginBottom: 4,
    marginLeft: Math.min(140, Math.max(...rows.map((row) => row.length)) * CHARACTER_PX + 12),
    x: {
      type: "band",
      domain: namesOf(points, "label"),
      axis: "top",
      label: `${x.label}; cells give ${titleOf(y)}`,
      tickSize: 0,
      padding: 0.05,
    },
    y: { type: "band", domain: rows, label: null, tickSize: 0, padding: 0.08 },
    marks: [
      Plot.cell(cells, { ...place, fill: shade, rx: 3 }),
      Plot.text(cells, { ...place, text: (cell: Point) => formatNumber(cell.y, cell.y * 10) }),
      Plot.cell(
        cells.filter(({ times }) => times === 1),
        { ...place, stroke: "currentColor", rx: 3 },
      ),
    ],
  };
}

/** Where no span covers the time. */
function gapsOf(spans: Point[]): { x: number; y: number }[] {
  let covered = Infinity;
  return [...spans]
    .sort((a, b) => a.x - b.x)
    .flatMap((span, i) => {
      const gap = span.x > covered ? [{ x: covered, y: span.x }] : [];
      covered = i === 0 ? span.y : Math.max(covered, span.y);
      return gap;
    });
}

function timelineOptions({ x, points }: Curve, width: number): Plot.PlotOptions {
  const rows = namesOf(points, "series").sort();
  const labels = namesOf(points, "label");
  const extent = { x1: "x", x2: "y" };
  return {
    height: (rows.length + 1) * ROW_PX + 44,
    marginLeft: 60,
    marginTop: 8,
    marginBottom: 36,
    x: { label: titleOf(x), labelArrow: "none", labelAnchor: "center", ticks: width / 90 },
    y: { type: "band", domain: [...rows, "idle"], label: null, tickSize: 0, padding: 0.25 },
    marks: [
      Plot.barX(gapsOf(points), { ...extent, y: () => "idle", fill: "var(--text)" }),
      Plot.barX(points, {
        ...extent,
        y: "series",
        fill: (span: Point) => colourOf(labels.indexOf(span.label)),
        title: (span: Point) => `${span.label}: ${formatValue(span.y - span.x, x.unit)}`,
      }),
    ],
  };
}

function keysOf(curve: Curve, isOverlaid: boolean): Key[] {
  if (curve.kind === "bars")
    return [
      { text: "near the row's lowest value, which is framed", colour: "var(--heat-usual)" },
      { text: "1.25 times or more", colour: "var(--heat-low)" },
      { text: "3 times or more", colour: "var(--heat-slow)" },
    ];
  if (curve.kind === "spans")
    return [
      ...namesOf(curve.points, "label").map((text, i) => ({ text, colour: colourOf(i) })),
      { text: "nothing runs", colour: "var(--text)" },
    ];
  const series = namesOf(curve.points, "series");
  return series.length < 2
    ? []
    : series.map((text, i) => ({
        text,
        colour: isOverlaid ? "var(--muted)" : colourOf(i),
        dashes: dashesOf(i),
      }));
}

interface Props {
  curves: [Curve, ...Curve[]];
  /** For lines laid over each other: the number of each one's colour. */
  colours?: number[];
}

export function CurveChart({ curves, colours }: Props): JSX.Element {
  const [curve] = curves;
  const options = (width: number): Plot.PlotOptions => ({
    ariaLabel: curve.title,
    ...(curve.kind === "bars"
      ? mapOptions(curve)
      : curve.kind === "spans"
        ? timelineOptions(curve, width)
        : lineOptions(curves, colours, width)),
  });
  return (
    <>
      <Figure options={options} of={[curve]} />
      <Legend keys={keysOf(curve, colours !== undefined)} />
    </>
  );
}
