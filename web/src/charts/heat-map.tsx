/** Hosts against metrics, as a table, so that a screen reader and a keyboard can use it. */
import type { JSX } from "preact";
import type { HeatCell, HeatMap } from "../api/types";
import { formatChange, shortUid } from "../format";
import { HostLink } from "../parts/links";
import { href, keptFilters } from "../route";
import { Legend } from "./figure";

/** By the distance, in which −1 is the outlier threshold. */
const SHADES = [
  { below: -3, name: "far", text: "far slower" },
  { below: -1, name: "slow", text: "slow: an outlier" },
  { below: -0.6, name: "low", text: "on the low side" },
  { below: 1, name: "usual", text: "like its cohort" },
  { below: Infinity, name: "fast", text: "faster" },
];

function Cell({ cell, host, metric }: { cell: HeatCell | null; host: string; metric: string }): JSX.Element {
  if (!cell) return <td />;
  const { distance, change, standing } = cell;
  const shade =
    distance === null
      ? "far"
      : standing === "slow" && distance >= -3
        ? "slow"
        : SHADES.find(({ below }) => distance < below)?.name;
  const words = `${host} ${shortUid(cell.uid)}, ${metric}: ${change === null ? standing : `${formatChange(change)} against its cohort`}`;
  const isNotable = standing !== "normal";
  const figure =
    change === null ? "×" : `${change < 0 ? "−" : "+"}${Math.min(99, Math.abs(Math.round(change * 100)))}`;
  return (
    <td class={shade}>
      <a
        href={href("device", { id: cell.device_id, metric })}
        title={words}
        aria-label={words}
        tabIndex={isNotable ? 0 : -1}
      >
        {isNotable && figure}
      </a>
    </td>
  );
}

export function HeatTable({ map }: { map: HeatMap }): JSX.Element {
  return (
    <>
      <div class="scroller">
        <table class={map.metrics.length > 8 ? "heat slanted" : "heat"}>
          <thead>
            <tr>
              <td />
              {map.metrics.map((metric) => (
                <th key={metric} scope="col">
                  <a href={href("model", { ...keptFilters(), metric })} title={metric}>
                    {metric}
                  </a>
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {map.items.map(({ host, cells }) => (
              <tr key={host}>
                <th scope="row">
                  <HostLink host={host} />
                </th>
                {cells.map((cell, i) => (
                  <Cell key={i} cell={cell} host={host} metric={map.metrics[i] ?? ""} />
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </div>
      <Legend keys={SHADES.map(({ name, text }) => ({ text, colour: `var(--heat-${name})` }))} />
    </>
  );
}
