/** The small pieces that pages are made of. */
import type { ComponentChildren, JSX } from "preact";
import type { Facts, Metric } from "../api/types";
import { direction, explain, formatAge, formatFact, formatTime, inWords } from "../format";
import { useTitle } from "../session";

interface HeadingProps {
  title: string;
  /** The title with its links. */
  shown?: ComponentChildren;
  lead?: ComponentChildren;
  /** Controls, which stand beside the title. */
  children?: ComponentChildren;
}

export function Heading({ title, shown, lead, children }: HeadingProps): JSX.Element {
  useTitle(title);
  return (
    <header class="heading">
      <div>
        <h1>{shown ?? title}</h1>
        {lead && <p class="muted">{lead}</p>}
      </div>
      <div class="controls">{children}</div>
    </header>
  );
}

export function Card({
  title,
  shown,
  aside,
  children,
}: {
  title: string;
  /** The title with its links. */
  shown?: ComponentChildren;
  aside?: ComponentChildren;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <section class="card" aria-label={title}>
      <header>
        <h2>{shown ?? title}</h2>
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
  silent: "bad",
  present: "bad",
  gone: "good",
  silenced: "doubt",
  active: "doubt",
  live: "good",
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

/** `links` has where a fact of that name leads. */
export function FactList({ facts, links }: { facts: Facts; links?: Map<string, string> }): JSX.Element {
  return (
    <dl class="facts">
      {Object.entries(facts)
        .filter(([, value]) => value != null && value !== "")
        .map(([name, value]) => (
          <div key={name}>
            <dt>{inWords(name.replace(/_bytes$/, ""))}</dt>
            <dd>
              {links?.has(name) ? (
                <a href={links.get(name)}>{formatFact(value, name)}</a>
              ) : (
                formatFact(value, name)
              )}
            </dd>
          </div>
        ))}
    </dl>
  );
}
