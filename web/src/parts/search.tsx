/** A search box whose matches are links. The arrow keys move through them, and Enter takes the first. */
import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { api } from "../api/client";
import type { Matches } from "../api/types";
import { deviceName } from "../format";
import { href } from "../route";
import { useLoad } from "./load";

const PAUSE_MS = 120;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

export interface Match {
  kind: string;
  text: string;
  to: string;
  /** As a comparison names it. */
  side?: string;
}

function toMatches(found: Matches, query: string): Match[] {
  const run = { kind: "run", text: query, to: href("run", { id: query }), side: `run:${query}` };
  return [
    ...found.hosts.map((name) => ({
      kind: "host",
      text: name,
      to: href("host", { name }),
      side: `host:${name}`,
    })),
    ...found.devices.map((device) => ({
      kind: "device",
      text: `${deviceName(device)} · ${device.model}`,
      to: href("device", { id: device.id }),
      side: `device:${device.id}`,
    })),
    ...(UUID.test(query) ? [run] : []),
    ...found.models.map((model) => ({ kind: "model", text: model, to: href("model", { model }) })),
    ...found.drivers.map((driver) => ({ kind: "driver", text: driver, to: href("", { driver }) })),
    ...found.labels.map((label) => ({ kind: "label", text: label, to: href("", { label }) })),
    ...found.findings.map(({ id, title }) => ({ kind: "finding", text: title, to: href("finding", { id }) })),
  ];
}

interface Props {
  label?: string;
  /** Where a match leads in place of its own page; null leaves it out. */
  linkOf?: (match: Match) => string | null;
}

export function Search({ label = "Search", linkOf }: Props): JSX.Element {
  const [typed, setTyped] = useState("");
  const [query, setQuery] = useState("");
  const [takesFirst, setTakesFirst] = useState(false);
  const box = useRef<HTMLDivElement>(null);
  const { reply, failure, isBusy } = useLoad<Matches>(query ? api("search", { q: query }) : null);
  const isCurrent = !isBusy && query === typed.trim();
  const stops = (): HTMLElement[] => [...(box.current?.querySelectorAll<HTMLElement>("input, a") ?? [])];

  useEffect(() => {
    const timer = setTimeout(() => setQuery(typed.trim()), PAUSE_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  useEffect(() => {
    if (!takesFirst || !isCurrent) return;
    setTakesFirst(false);
    stops()[1]?.click();
  }, [takesFirst, isCurrent]);
  useEffect(() => {
    const focus = (event: KeyboardEvent): void => {
      if (linkOf || event.key !== "/" || (event.target as Element).closest("input, textarea, select")) return;
      event.preventDefault();
      stops()[0]?.focus();
    };
    addEventListener("keydown", focus);
    return () => removeEventListener("keydown", focus);
  }, []);

  const onKey = (event: KeyboardEvent): void => {
    const at = stops().indexOf(event.target as HTMLElement);
    if (event.key === "Escape") setTyped("");
    if (event.key === "Enter" && at === 0 && typed.trim()) setTakesFirst(true);
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    stops()[at + (event.key === "ArrowDown" ? 1 : -1)]?.focus();
  };
  const matches = (reply ? toMatches(reply, query) : [])
    .map((match) => ({ ...match, to: linkOf ? linkOf(match) : match.to }))
    .filter((match) => match.to !== null);
  return (
    <div class="search" role="search" ref={box} onKeyDown={onKey}>
      <input
        type="search"
        aria-label={label}
        placeholder={linkOf ? label : "Search  /"}
        value={typed}
        onInput={(event) => setTyped(event.currentTarget.value)}
      />
      {typed.trim() && (
        <ul onMouseDown={(event) => event.preventDefault()}>
          {matches.map(({ kind, text, to }) => (
            <li key={to}>
              <a href={to ?? ""} onClick={() => setTyped("")}>
                <small>{kind}</small> {text}
              </a>
            </li>
          ))}
          {matches.length === 0 && (
            <li role="status">{failure ?? (isCurrent ? "Nothing matches." : "Searching…")}</li>
          )}
        </ul>
      )}
    </div>
  );
}
