/** Charts the size of a table's cell. Each repeats numbers that stand beside it. */
import type { JSX } from "preact";
import { domainOf } from "./figure";

const percent = (fraction: number): string => `${(100 * fraction).toFixed(2)}%`;

export function ShareBar({ share }: { share: number }): JSX.Element {
  return (
    <svg class="share" aria-hidden="true">
      <rect width="100%" height="100%" rx="2" fill="var(--band)" />
      <rect width={percent(share)} height="100%" rx="2" fill="var(--mark)" />
    </svg>
  );
}

export function StackedBar({
  parts,
}: {
  parts: { share: number; colour: string; title: string }[];
}): JSX.Element {
  return (
    <svg class="stacked" role="img" aria-label={parts.map(({ title }) => title).join(", ")}>
      {parts.map(({ share, colour, title }, i) => (
        <rect
          key={title}
          x={percent(parts.slice(0, i).reduce((sum, part) => sum + part.share, 0))}
          width={percent(share)}
          height="100%"
          fill={colour}
          stroke="var(--card)"
        >
          <title>{title}</title>
        </rect>
      ))}
    </svg>
  );
}

interface WhiskerProps {
  change: number;
  low: number | null | undefined;
  high: number | null | undefined;
  /** The change at either edge. */
  reach: number;
  verdict: string | undefined;
}

/** A change and its interval, around a line at zero. Slower is to the left. */
export function Whisker({ change, low, high, reach, verdict }: WhiskerProps): JSX.Element {
  const x = (value: number): string => percent(0.5 + 0.47 * Math.max(-1, Math.min(1, value / reach)));
  const colour = verdict === "slower" ? "var(--bad)" : verdict === "faster" ? "var(--good)" : "var(--muted)";
  return (
    <svg class="whisker" aria-hidden="true">
      <line x1="50%" x2="50%" y1="-35%" y2="135%" stroke="var(--rule)" />
      <line x1={x(low ?? change)} x2={x(high ?? change)} y1="50%" y2="50%" stroke={colour} stroke-width="2" />
      <circle cx={x(change)} cy="50%" r="3.5" fill={colour} />
    </svg>
  );
}

export function Sparkline({ values }: { values: number[] }): JSX.Element | null {
  if (new Set(values).size < 2) return null;
  const [low, high] = domainOf(values, 0.1);
  const points = values.map(
    (value, i) => `${(56 * i) / (values.length - 1)},${15 - (14 * (value - low)) / (high - low)}`,
  );
  return (
    <svg class="sparkline" width="56" height="16" aria-hidden="true">
      <polyline points={points.join(" ")} fill="none" stroke="var(--mark)" stroke-width="1.5" />
    </svg>
  );
}
