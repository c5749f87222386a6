/** The parts of a signed run that the server keeps without checking. Whatever has not the documented form is left out. */
import type { Facts } from "./types";

export interface Axis {
  label: string;
  unit: string;
  isLog: boolean;
}

/** A line has `x` and `y`, a bar `label` and `y`, and a span goes from `x` to `y`. */
export interface Point {
  series: string;
  label: string;
  x: number;
  y: number;
}

export interface Curve {
  title: string;
  kind: string;
  x: Axis;
  y: Axis;
  points: Point[];
}

/** What one check of a burn found wrong, and the first place where it did. A number that it lacks is NaN. */
export type Mismatch = { metric: string; pattern: string } & Record<(typeof OF_MISMATCH)[number], number>;

const OF_MISMATCH = ["at_s", "count", "address", "work_item", "compute_unit", "found", "expected"] as const;

export interface Detail {
  metric: string;
  description: string;
  samples: number[];
  cold: { byHost: number; byEvents: number };
  notes: string[];
  curves: Curve[];
  mismatches: Mismatch[];
  /** How it was measured. */
  facts: Facts;
}

const FACTS = ["timer", "stopped", "launches_per_sample", "buffer_bytes", "verdict", "instruction"];

const fields = (value: unknown): Facts =>
  typeof value === "object" && value !== null ? (value as Facts) : {};
const items = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const text = (value: unknown): string => (typeof value === "string" ? value : "");
const number = (value: unknown): number => (typeof value === "number" ? value : NaN);

function readAxis(value: unknown): Axis {
  const { label, unit, scale } = fields(value);
  return { label: text(label), unit: text(unit), isLog: scale === "log" };
}

export function readCurves(values: unknown): Curve[] {
  return items(values)
    .map(fields)
    .map((curve) => {
      const [kind, x, y] = [text(curve.kind), readAxis(curve.x), readAxis(curve.y)];
      const fits = (value: number, axis: Axis): boolean => (axis.isLog ? value > 0 : Number.isFinite(value));
      const points = items(curve.series)
        .map(fields)
        .flatMap(({ name, points }) =>
          items(points)
            .map(items)
            .map(([a, b, c]) => ({
              series: text(name),
              label: text(kind === "bars" ? a : c),
              x: number(a),
              y: number(b),
            })),
        )
        .filter((point) => fits(point.y, y) && (kind === "bars" || fits(point.x, x)));
      return { title: text(curve.title), kind, x, y, points };
    })
    .filter(({ kind, points }) => ["line", "bars", "spans"].includes(kind) && points.length > 0);
}

export function readDetails(document: unknown): Detail[] {
  return items(fields(document).results)
    .map(fields)
    .map((result) => ({
      metric: text(result.metric),
      description: text(result.description),
      samples: items(result.samples).map(number).filter(Number.isFinite),
      cold: { byHost: number(fields(result.cold).by_host), byEvents: number(fields(result.cold).by_events) },
      notes: items(result.notes).map(text).filter(Boolean),
      curves: readCurves(result.curves),
      mismatches: items(result.mismatches)
        .map(fields)
        .map(
          (mismatch) =>
            ({
              metric: text(result.metric),
              pattern: text(mismatch.pattern),
              ...Object.fromEntries(OF_MISMATCH.map((name) => [name, number(mismatch[name])])),
            }) as Mismatch,
        ),
      facts: {
        ...Object.fromEntries(FACTS.map((name) => [name, result[name]])),
        warm_up_launches: fields(result.warm_up).launches,
        ...fields(result.tuning),
        ...fields(result.facts),
      },
    }));
}
