/** Devices' runs over time, in front of their cohort's band. */
import * as Plot from "@observablehq/plot";
import type { JSX } from "preact";
import type { Band, History, Series } from "../api/types";
import {
  direction,
  driverName,
  formatChange,
  formatCount,
  formatTime,
  formatValue,
  shortUid,
} from "../format";
import { DeviceLink, driverHref, UidLink } from "../parts/links";
import { href } from "../route";
import { CHARACTER_PX, colourOf, dashesOf, domainOf, Figure, groupBy, type Key, Legend } from "./figure";

const LEAST_DOMAIN = 0.04;
const LEAST_SPAN_MS = 3_600_000;
const LISTED_EVENTS = 5;
const DAY_MS = 86_400_000;

interface Props {
  lines: [Series, ...Series[]];
  band: Band | undefined;
  noted: History["events"];
}

interface Event {
  time: number;
  text: string;
  to?: string;
}

/** A rule at each, and the text of those that have room for it. */
function events(
  given: Event[],
  [start, end]: [number, number],
  width: number,
  colour: string,
  dy: number,
): Plot.Markish {
  const all = groupBy(
    given,
    ({ time, text }) => `${Math.round((200 * (time - start)) / (end - start))} ${text}`,
  )
    .map(([first]) => first)
    .filter(({ time }) => time >= start && time <= end)
    .sort((a, b) => a.time - b.time);
  let free = -Infinity;
  const labels = all.flatMap(({ time, text, to }) => {
    const reach = ((text.length + 2) * CHARACTER_PX * (end - start)) / width / 2;
    const at = Math.max(start + reach, Math.min(time, end - reach));
    if (at - reach < free) return [];
    free = at + reach;
    return [{ time: at, text, to }];
  });
  return [
    Plot.ruleX(all, { x: "time", stroke: colour, strokeDasharray: "3 3", insetTop: dy + 14 }),
    Plot.text(labels, {
      x: "time",
      text: "text",
      href: "to",
      frameAnchor: "top",
      dy,
      fill: colour,
      stroke: "var(--card)",
    }),
  ];
}

/** The days that are known only by their summaries, each drawn at its noon. */
function daysOf(lines: Series[]): {
  index: number;
  time: number;
  low: number | null;
  value: number | null;
  high: number | null;
  failed: number;
  title: string;
}[] {
  return lines.flatMap((line, index) =>
    line.days.map(([day, low, value, high, measured, failed]) => ({
      ...{ index, low, value, high, failed },
      time: Date.parse(day) + DAY_MS / 2,
      title: `${shortUid(line.uid)} ${day}\n${formatValue(value, line.unit)}, the mean of ${formatCount(measured, "run")}${failed ? `; ${failed} failed` : ""}`,
    })),
  );
}

function optionsOf({ lines, band, noted }: Props, width: number): Plot.PlotOptions {
  const [{ unit, metric }] = lines;
  const runs = lines.flatMap((line, index) =>
    line.points.map(([time, value, id, status]) => ({
      index,
      time: Date.parse(time),
      value,
      status,
      to: href("run", { id, metric }),
      title: `${shortUid(line.uid)} ${formatTime(time)}\n${value === null ? "" : formatValue(value, unit)} ${status === "ok" ? "" : status}`,
    })),
  );
  const days = daysOf(lines);
  const times = [...runs, ...days].map(({ time }) => time);
  const first = times.reduce((a, b) => Math.min(a, b));
  const last = [...times, ...noted.map(({ time }) => Date.parse(time))].reduce((a, b) => Math.max(a, b));
  // Around a lone run the axis shows days, since hours would not say which day.
  const leastSpan = first === last ? 10 * DAY_MS : LEAST_SPAN_MS;
  const room = Math.max((last - first) * 0.01, (leastSpan - (last - first)) / 2);
  const span: [number, number] = [first - room, last + room];
  const slices = (band?.points ?? []).map(([time, low, median, high]) => ({
    time: Date.parse(time),
    low,
    median,
    high,
  }));
  const within = slices.filter(({ time }) => time > span[0] && time < span[1]);
  const edge = (time: number): typeof slices => {
    const nearest = slices.reduce<(typeof slices)[number] | undefined>(
      (a, b) => (a && Math.abs(a.time - time) <= Math.abs(b.time - time) ? a : b),
      undefined,
    );
    return nearest && Math.abs(nearest.time - time) < 2 * DAY_MS ? [{ ...nearest, time }] : [];
  };
  const area = [...edge(span[0]), ...within, ...edge(span[1])];
  const domain = domainOf(
    [
      ...runs.flatMap(({ value }) => value ?? []),
      ...[...area, ...days].flatMap(({ low, high }) => [low ?? [], high ?? []].flat()),
    ],
    LEAST_DOMAIN,
  );
  const good = runs.filter(({ status }) => status === "ok");
  const place = { x: "time", y: ({ value }: { value: number | null }) => value ?? domain[0] };
  const colour = ({ index }: { index: number }): string => colourOf(index);
  const drivers = lines.flatMap((line) =>
    line.drivers.map(({ time, to }) => ({
      time: Date.parse(time),
      text: `driver ${driverName(to)}`,
      to: driverHref(to),
    })),
  );
  const changes = lines.flatMap((line) =>
    line.changes.map(({ since, shape, change }) => ({
      time: Date.parse(since),
      text: `${shape} ${formatChange(change)}`,
    })),
  );
  return {
    ariaLabel: `${metric} over time, in ${direction(lines[0])}`,
    height: noted.length > 0 ? 285 : 270,
    marginTop: noted.length > 0 ? 51 : 36,
    marginLeft: 56,
    marginRight: 12,
    marginBottom: 34,
    x: { type: "time", domain: span, label: null, ticks: width / 120 },
    y: { domain, grid: true, ticks: 5, label: unit, labelArrow: "none", tickSize: 0 },
    marks: [
      Plot.areaY(area, { x: "time", y1: "low", y2: "high", fill: "var(--band)" }),
      Plot.line(area, { x: "time", y: "median", stroke: "var(--rule)" }),
      events(
        noted.map(({ time, text }) => ({
          time: Date.parse(time),
          text: text.replace(/^(.{30}).{2,}/u, "$1…"),
        })),
        span,
        width,
        "var(--accent)",
        -45,
      ),
      events(drivers, span, width, "var(--muted)", -30),
      events(changes, span, width, "var(--bad)", -15),
      Plot.ruleX(days, {
        x: "time",
        y1: "low",
        y2: "high",
        stroke: colour,
        strokeWidth: 3,
        strokeOpacity: 0.35,
        strokeLinecap: "round",
      }),
      lines.map((_, i) =>
        Plot.line(
          [...days, ...good].filter(({ index, value }) => index === i && value !== null),
          { ...place, stroke: colourOf(i), strokeDasharray: dashesOf(i) },
        ),
      ),
      Plot.dot(good.length <= 200 ? good : [], { ...place, r: good.length > 3 ? 2.2 : 4, fill: colour }),
      Plot.dot(
        runs.filter(({ status }) => status === "excluded"),
        { ...place, r: 3.5, stroke: "var(--muted)" },
      ),
      Plot.dot(
        [
          ...runs.filter(({ status }) => ["failed", "timeout"].includes(status)),
          ...days.filter(({ failed }) => failed > 0).map(({ time }) => ({ time, value: null })),
        ],
        { ...place, symbol: "times", r: 4, stroke: "var(--bad)", strokeWidth: 2 },
      ),
      Plot.tip([...runs, ...days], Plot.pointer({ ...place, title: "title" })),
    ],
  };
}

/** What was done since the last run belongs on the chart too, if it is not long after. */
function eventsDuring({ lines, noted }: Props): Props["noted"] {
  const times = lines.flatMap(({ days, points }) => [...days, ...points].map(([time]) => Date.parse(time)));
  return noted.filter(({ time }) => {
    const moment = Date.parse(time);
    return times.some((run) => run <= moment) && times.some((run) => moment < run + 7 * DAY_MS);
  });
}

export function HistoryChart(props: Props): JSX.Element {
  const { lines, band } = props;
  const noted = eventsDuring(props);
  const has = (...statuses: string[]): boolean =>
    lines.some(({ points }) => points.some(([, , , status]) => statuses.includes(status)));
  const keys: Key[] = lines.map((line, i) => ({
    text: lines.every(({ host }) => host === line.host) ? (
      <UidLink device={line} />
    ) : (
      <DeviceLink device={line} metric={line.metric} />
    ),
    colour: colourOf(i),
    dashes: dashesOf(i),
  }));
  if (band?.points.length)
    keys.push({
      text: `the middle 80% of its cohort of ${band.devices.toLocaleString("en")}`,
      colour: "var(--band)",
    });
  const days = lines.flatMap((line) => line.days);
  const lastDay = days
    .map(([day]) => day)
    .sort()
    .pop();
  if (lastDay) keys.push({ text: `up to ${lastDay}, each day's mean and range`, colour: "none" });
  if (has("failed", "timeout") || days.some(([, , , , , failed]) => failed > 0))
    keys.push({ text: "× no result", colour: "none" });
  // The chart has no room for every event's text, nor for the whole of a long one.
  for (const { time, text } of noted.slice(0, LISTED_EVENTS).reverse())
    keys.push({ text: `${formatTime(time)}: ${text}`, colour: "var(--accent)", dashes: "3 3" });
  if (has("excluded")) keys.push({ text: "○ excluded", colour: "none" });
  return (
    <>
      <Figure options={(width) => optionsOf({ lines, band, noted }, width)} of={[lines[0], band]} />
      <Legend keys={keys} />
    </>
  );
}
