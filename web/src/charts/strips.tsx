/** A row of marks for each group, one for each device. Groups of one cohort share an axis. */
import * as Plot from "@observablehq/plot";
import type { JSX } from "preact";
import type { Group, Mark } from "../api/types";
import { deviceName, direction, formatBytes, formatChange, formatCount, formatValue } from "../format";
import { DriverLink, HostLink } from "../parts/links";
import { href, keptFilters, param } from "../route";
import { CHARACTER_PX, domainOf, Figure } from "./figure";
import { ShareBar } from "./inline";

const LEAST_DOMAIN = 0.04;
const LISTED = 8;
const GOLDEN_RATIO = 0.618034;
const MARGIN_PX = 20;

interface Dot {
  id: number;
  value: number;
  y: number;
  isSlow: boolean;
  name: string;
  change: string;
  to: string;
}

function toDot([id, value, slow, host, uid, change]: Mark, group: Group): Dot {
  const scatter = Math.min(1, (group.marks.length - 1) / 12);
  return {
    id,
    value,
    y: (((id * GOLDEN_RATIO) % 1) * 2 - 1) * scatter,
    isSlow: slow === 1,
    name: host === undefined || uid === undefined ? "" : deviceName({ host, uid }),
    change: change == null ? "" : formatChange(change),
    get to() {
      return href("device", { id, metric: group.metric });
    },
  };
}

/** The names that have room, each centred on its mark but within the chart. */
function labelsOf(
  dots: Dot[],
  [low, high]: [number, number],
  width: number,
): Pick<Dot, "value" | "name" | "to">[] {
  const labels: { value: number; name: string; to: string; reach: number }[] = [];
  for (const { value, name, to } of dots) {
    const reach = (((name.length + 2) * CHARACTER_PX) / 2 / (width - 2 * MARGIN_PX)) * (high - low);
    const at = Math.min(Math.max(value, low + reach * 0.6), high - reach * 0.6);
    if (labels.every((label) => Math.abs(label.value - at) > label.reach + reach))
      labels.push({ value: at, name, to, reach });
  }
  return labels;
}

/** Thousands of elements would be slow to draw, and one path is not. */
function crowd(dots: Dot[]): Plot.RenderFunction {
  return (_index, { x, y }) => {
    const path = document.createElementNS("http://www.w3.org/2000/svg", "path");
    path.setAttribute(
      "class",
      dots.length > 1500 ? "crowd dense" : dots.length > 150 ? "crowd many" : "crowd",
    );
    path.setAttribute(
      "d",
      dots.map((dot) => `M${Number(x?.(dot.value)).toFixed(1)} ${Number(y?.(dot.y)).toFixed(1)}h0`).join(""),
    );
    return path;
  };
}

interface StripProps {
  group: Group;
  domain: [number, number];
  hasAxis: boolean;
  marked: number | undefined;
}

function Strip({ group, domain, hasAxis, marked }: StripProps): JSX.Element {
  const options = (width: number): Plot.PlotOptions => {
    const dots = group.marks.map((mark) => toDot(mark, group));
    const slow = dots.filter((dot) => dot.isSlow);
    const named = slow.filter((dot) => dot.name).slice(0, LISTED);
    const margins = { marginTop: named.length ? 18 : 4, marginBottom: hasAxis ? 22 : 2 };
    const place = { x: "value", y: "y" };
    return {
      ariaLabel: `${group.metric} of ${formatCount(group.devices, "device")}, in ${direction(group)}`,
      ...margins,
      height: (dots.length > 150 ? 64 : dots.length > 8 ? 40 : 28) + margins.marginTop + margins.marginBottom,
      marginLeft: MARGIN_PX,
      marginRight: MARGIN_PX,
      x: {
        domain,
        axis: hasAxis ? "bottom" : null,
        grid: true,
        ticks: width / 110,
        label: null,
        tickSize: 0,
      },
      y: { domain: [-1.35, 1.35], axis: null },
      marks: [
        Plot.rect([group], {
          x1: "low_quartile",
          x2: "high_quartile",
          y1: -1.3,
          y2: 1.3,
          fill: "var(--band)",
        }),
        crowd(dots.filter((dot) => !dot.isSlow)),
        Plot.ruleX([group], { x: "median", strokeWidth: 1.5 }),
        Plot.dot(slow, {
          ...place,
          symbol: "diamond2",
          r: 4.5,
          fill: "var(--bad)",
          stroke: "var(--card)",
          strokeWidth: 0.75,
        }),
        Plot.dot(
          dots.filter((dot) => dot.id === marked),
          { ...place, r: 8, stroke: "currentColor" },
        ),
        Plot.text(labelsOf(named, domain, width), {
          x: "value",
          text: "name",
          href: "to",
          frameAnchor: "top",
          dy: -15,
          fill: "var(--bad)",
        }),
        Plot.tip(
          dots,
          Plot.pointer({
            ...place,
            title: (dot: Dot) => `${dot.name} ${formatValue(dot.value, group.unit)} ${dot.change}`.trim(),
          }),
        ),
      ],
    };
  };
  return <Figure options={options} of={[group, hasAxis, marked]} />;
}

/** What tells a cohort from the others of its model. */
function distinction(group: Group, groups: Group[]): string {
  const differs = (field: keyof Group): boolean =>
    groups.some((other) => other.model === group.model && other[field] !== group[field]);
  return [
    differs("platform") && group.platform,
    differs("compute_units") && group.compute_units > 0 && formatCount(group.compute_units, "unit"),
    differs("memory_bytes") && group.memory_bytes > 0 && formatBytes(group.memory_bytes),
    groups.some((other) => other.method !== group.method) && `method ${group.method}`,
    groups.some((other) => other.better !== group.better) && `${group.better} is better`,
  ]
    .filter(Boolean)
    .join(", ");
}

function Name({ group }: { group: Group }): JSX.Element {
  if (group.group === null)
    return (
      <a href={href("model", { ...keptFilters(), model: group.model, metric: group.metric })}>
        {group.model}
      </a>
    );
  if (param("split") === "driver") return <DriverLink driver={group.group} />;
  return param("split") === "host" ? <HostLink host={group.group} /> : <>{group.group || "not given"}</>;
}

function Outliers({ group }: { group: Group }): JSX.Element | null {
  const named = group.marks
    .filter(([, , slow, host]) => slow === 1 && host !== undefined)
    .slice(0, LISTED)
    .map((mark) => toDot(mark, group));
  const ranking = href("model", { ...keptFilters(), model: group.model, metric: group.metric });
  if (group.slow + group.failed === 0) return null;
  return (
    <p class="outliers">
      {group.slow > 0 && <span class="fault">◆ {group.slow} slow</span>}
      {named.map(({ id, name, change, to }) => (
        <a key={id} href={to}>
          {name} {change}
        </a>
      ))}
      {group.slow > named.length && <a href={ranking}>and {group.slow - named.length} more</a>}
      {group.failed > 0 && (
        <a class="fault" href={ranking}>
          × {group.failed} failed, with no mark
        </a>
      )}
    </p>
  );
}

export function Strips({ groups, marked }: { groups: Group[]; marked: number | undefined }): JSX.Element {
  const sharesAxis = (a: Group, b: Group | undefined): boolean =>
    a.cohort === b?.cohort && a.method === b.method && a.unit === b.unit;
  return (
    <div class="strips">
      {groups.map((group, i) => {
        const values = groups
          .filter((other) => sharesAxis(group, other))
          .flatMap(({ marks }) => marks.map(([, value]) => value));
        const largest = Math.max(
          ...groups.filter(({ unit }) => unit === group.unit).map(({ median }) => median ?? 0),
        );
        const hasAxis = !sharesAxis(group, groups[i + 1]);
        return (
          <div key={i} class={hasAxis ? "strip last" : "strip"}>
            <div class="name">
              <strong>
                <Name group={group} />
              </strong>{" "}
              <small>{distinction(group, groups)}</small>
              <p class="muted">
                <b>{formatValue(group.median, group.unit)}</b>{" "}
                {group.devices > 1 ? `median of ${group.measured.toLocaleString("en")}` : "1 device"}
                {group.marks.length < group.measured && ", with a sample of the ordinary ones drawn"}
              </p>
              {group.group === null && groups.length > 1 && (
                <ShareBar share={(group.median ?? 0) / (largest || 1)} />
              )}
            </div>
            <div>
              {values.length > 0 && (
                <Strip
                  group={group}
                  domain={domainOf(values, LEAST_DOMAIN)}
                  hasAxis={hasAxis}
                  marked={marked}
                />
              )}
              <Outliers group={group} />
            </div>
          </div>
        );
      })}
    </div>
  );
}
