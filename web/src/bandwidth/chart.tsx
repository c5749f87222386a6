import * as Plot from "@observablehq/plot";
import type { JSX } from "preact";
import { formatNumber } from "../format";
import { Figure } from "../plot";
import { describe, type Row, UNIT, valueOf } from "./rows";

const BAR_PX = 26;
const FONT_PX = 12;
const EM_PER_CHARACTER = 0.6;

interface Props {
  rows: Row[];
  metric: string;
  /** The axis's end, the same on every page of rows. */
  largest: number;
}

function labelOf(row: Row, metric: string): string {
  const value = valueOf(row, metric);
  const result = row.results.get(metric);
  if (value !== null) return formatNumber(value);
  if (!result) return "not measured";
  return result.status === "ok" ? `in ${result.unit}` : result.status;
}

function plotOptions({ rows, metric, largest }: Props, width: number): Plot.PlotOptions {
  const models = [...new Set(rows.map((row) => row.device.model))];
  const bars = rows.map((row, index) => {
    const result = row.results.get(metric);
    const value = valueOf(row, metric);
    return {
      index,
      value,
      low: value === null ? null : result?.low,
      high: value === null ? null : result?.high,
      name: row.name,
      label: labelOf(row, metric),
      title: result ? `${row.name}\n${describe(result)}` : row.name,
      shade: models.indexOf(row.device.model) % 2 ? "var(--bar-other)" : "var(--bar)",
      ink: result && result.status !== "ok" ? "var(--fault)" : "currentColor",
    };
  });
  const longest = Math.max(...rows.map((row) => row.name.length));
  const marginLeft = Math.min(width * 0.45, longest * EM_PER_CHARACTER * FONT_PX + 16);
  return {
    ariaLabel: `${metric} by device, in ${UNIT}`,
    height: rows.length * BAR_PX + 44,
    marginLeft,
    marginRight: 64,
    marginTop: 40,
    marginBottom: 4,
    x: {
      domain: [0, largest || 1],
      axis: "top",
      grid: true,
      ticks: Math.max(2, (width - marginLeft) / 110),
      label: `${UNIT}, higher is better`,
      labelArrow: "none",
    },
    y: { domain: bars.map((bar) => bar.index), axis: null, padding: 0.3 },
    color: { type: "identity" },
    marks: [
      Plot.text(bars, {
        y: "index",
        text: "name",
        title: "title",
        frameAnchor: "left",
        textAnchor: "end",
        dx: -8,
        lineWidth: (marginLeft - 8) / FONT_PX / 1.1,
        textOverflow: "ellipsis-middle",
      }),
      Plot.barX(
        bars.filter((bar) => bar.value !== null),
        { x: "value", y: "index", fill: "shade", title: "title", rx: 2 },
      ),
      Plot.ruleY(bars, { x1: "low", x2: "high", y: "index", strokeWidth: 2 }),
      Plot.text(bars, {
        x: (bar: (typeof bars)[number]) => Math.min(bar.high ?? bar.value ?? 0, largest),
        y: "index",
        text: "label",
        title: "title",
        fill: "ink",
        textAnchor: "start",
        dx: 6,
      }),
    ],
  };
}

export function BandwidthChart(props: Props): JSX.Element {
  return <Figure options={(width) => plotOptions(props, width)} />;
}
