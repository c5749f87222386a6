/** A result's raw samples. The first launch has a chart of its own, since it may be many times slower. */
import * as Plot from "@observablehq/plot";
import type { JSX } from "preact";
import type { Detail } from "../api/document";
import type { Result } from "../api/types";
import { direction, formatValue } from "../format";
import { domainOf, Figure, Legend } from "./figure";

const HEIGHT_PX = 190;

function coldOptions(result: Result, { cold }: Detail): Plot.PlotOptions {
  const bars = [
    { name: "cold, by the host", value: cold.byHost, fill: "var(--series-1)" },
    { name: "cold, by events", value: cold.byEvents, fill: "var(--series-1)" },
    { name: "warm", value: result.value ?? NaN, fill: "var(--series-0)" },
  ].filter(({ value }) => Number.isFinite(value));
  return {
    ariaLabel: `The first launch, in ${direction(result)}`,
    height: 40 * bars.length,
    marginLeft: 108,
    marginRight: 104,
    marginTop: 8,
    marginBottom: 8,
    x: { axis: null, zero: true },
    y: { domain: bars.map(({ name }) => name), label: null, tickSize: 0, padding: 0.35 },
    marks: [
      Plot.barX(bars, { x: "value", y: "name", fill: "fill", rx: 2 }),
      Plot.text(bars, {
        x: "value",
        y: "name",
        text: ({ value }: { value: number }) => formatValue(value, result.unit),
        textAnchor: "start",
        dx: 6,
      }),
    ],
  };
}

function warmOptions(result: Result, { samples }: Detail): Plot.PlotOptions {
  const place = { x: (_: number, i: number) => i + 1, y: (sample: number) => sample };
  return {
    ariaLabel: `${samples.length} warm samples, in ${direction(result)}`,
    height: HEIGHT_PX,
    marginLeft: 56,
    marginTop: 24,
    marginBottom: 34,
    x: {
      label: "sample",
      labelArrow: "none",
      labelAnchor: "center",
      inset: 10,
      ticks: Math.min(samples.length - 1, 8),
      tickFormat: "d",
    },
    y: {
      domain: domainOf(samples, 0.004),
      label: result.unit,
      labelArrow: "none",
      grid: true,
      ticks: 4,
      tickSize: 0,
    },
    marks: [
      Plot.rect([result], { y1: "low", y2: "high", fill: "var(--band)" }),
      Plot.ruleY([result], { y: "value", stroke: "var(--muted)" }),
      Plot.dot(samples, { ...place, r: 2.5, fill: "var(--series-0)" }),
      Plot.tip(samples, Plot.pointer({ ...place, title: (sample: number) => `${sample} ${result.unit}` })),
    ],
  };
}

export function Samples({ result, detail }: { result: Result; detail: Detail }): JSX.Element {
  return (
    <div class="samples">
      {(detail.cold.byHost >= 0 || detail.cold.byEvents >= 0) && (
        <div>
          <h3>Cold: the first launch</h3>
          <Figure options={() => coldOptions(result, detail)} of={[detail]} />
        </div>
      )}
      <div>
        <h3>Warm: {detail.samples.length} samples</h3>
        <Figure options={() => warmOptions(result, detail)} of={[detail]} />
        <Legend
          keys={[
            { text: "median", colour: "var(--muted)", dashes: "" },
            { text: "its 95% interval", colour: "var(--band)" },
          ]}
        />
      </div>
    </div>
  );
}
