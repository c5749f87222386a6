/** The small pieces that pages are made of. */
import type { ComponentChildren, JSX } from "preact";
import type { DeviceName, Facts, Metric } from "../api/types";
import { deviceName, direction, explain, formatAge, formatFact, formatTime, inWords } from "../format";
import { href } from "../route";
import { useTitle } from "../session";

interface HeadingProps {
  title: string;
  lead?: ComponentChildren;
  /** Controls, which stand beside the title. */
  children?: ComponentChildren;
}

export function Heading({ title, lead, children }: HeadingProps): JSX.Element {
  useTitle(title);
  return (
    <header class="heading">
      <div>
        <h1>{title}</h1>
        {lead && <p class="muted">{lead}</p>}
      </div>
      <div class="controls">{children}</div>
    </header>
  );
}

export function Card({
  title,
  aside,
  children,
}: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside && <div class="controls">{aside}</div>}
      </header>
      {children}
    </section>
  );
}

export const Empty = ({ children }: { children: ComponentChildren }): JSX.Element => (
  <p class="empty">{children}</p>
);

const TONES: Record<string, string> = {
  open: "bad",
  hold: "bad",
  wait: "doubt",
  go: "good",
  slow: "bad",
  slower: "bad",
  failed: "bad",
  timeout: "bad",
  invalid: "bad",
  suspected: "doubt",
  excluded: "doubt",
  disturbed: "doubt",
  refused: "doubt",
  expired: "doubt",
  unproven: "doubt",
  passed: "good",
  done: "good",
  retired: "doubt",
  resolved: "good",
  fast: "good",
  faster: "good",
  valid: "good",
  no_change: "good",
};

/** A state or a verdict. Its word carries the meaning, and the colour only repeats it. */
export function Badge({ of, children }: { of: string; children?: ComponentChildren }): JSX.Element {
  return <span class={`badge ${TONES[of] ?? ""}`}>{children ?? inWords(of)}</span>;
}

export function Age({ time }: { time: string }): JSX.Element {
  return (
    <time dateTime={time} title={formatTime(time)}>
      {formatAge(time)}
    </time>
  );
}

export function DeviceLink({ device, metric }: { device: DeviceName; metric?: string | null }): JSX.Element {
  return (
    <a href={href("device", { id: device.device_id, metric })} title={device.uid}>
      {deviceName(device)}
    </a>
  );
}

export const HostLink = ({ host }: { host: string }): JSX.Element => (
  <a href={href("host", { name: host })}>{host}</a>
);

export function MetricName({ of, to }: { of: Metric; to?: string }): JSX.Element {
  return (
    <span class="metric" title={of.description ?? undefined}>
      {to ? <a href={to}>{of.metric}</a> : of.metric} <small>{direction(of)}</small>
    </span>
  );
}

export function MetricNote({ of, children }: { of: Metric; children?: ComponentChildren }): JSX.Element {
  return (
    <p class="muted">
      <strong>{of.metric}</strong> in {direction(of)}. {explain(of)} {children}
    </p>
  );
}

export function FactList({ facts }: { facts: Facts }): JSX.Element {
  return (
    <dl class="facts">
      {Object.entries(facts)
        .filter(([, value]) => value != null && value !== "")
        .map(([name, value]) => (
          <div key={name}>
            <dt>{inWords(name.replace(/_bytes$/, ""))}</dt>
            <dd>{formatFact(value, name)}</dd>
          </div>
        ))}
    </dl>
  );
}
