/** All of a view's state is in its URL's query, so that it can be shared and Back works. */
import { useEffect, useState } from "preact/hooks";
import { currentPlace, type Place, restore, stopRestoring } from "./place";

/** What is empty is left out. */
export type Params = Record<string, string | number | string[] | null | undefined>;

const DEVICE_FILTERS = ["model", "driver", "label"];
const DAY_MS = 86_400_000;
const MINUTE_MS = 60_000;

export function toQuery(params: Params): string {
  const query = new URLSearchParams();
  for (const [name, given] of Object.entries(params))
    for (const value of [given ?? ""].flat()) if (value !== "") query.append(name, String(value));
  const text = query.toString();
  return text && `?${text}`;
}

export const params = (name: string): string[] => new URLSearchParams(location.search).getAll(name);
export const param = (name: string): string => params(name)[0] ?? "";

export const href = (view: string, given: Params = {}): string => `./${toQuery({ view, ...given })}`;

/** This view with some changes. Unless a pager is among them, every list starts again from its first page. */
export function amended(changes: Params): string {
  const isPager = (name: string): boolean => name.endsWith("_at");
  const turnsPage = Object.keys(changes).some(isPager);
  const kept = [...new URLSearchParams(location.search).keys()].filter((name) => turnsPage || !isPager(name));
  return `./${toQuery({ ...Object.fromEntries(kept.map((name) => [name, params(name)])), ...changes })}`;
}

interface Entry {
  id: number;
  /** Only for a reload. While the page lives, `places` has it. */
  place?: Place;
}

const places = new Map<number, Place>();
const newEntry = (): Entry => ({ id: Math.random() });
let entry = (history.state as Entry | null) ?? newEntry();

const redraw = (): boolean => dispatchEvent(new PopStateEvent("popstate"));

export function navigate(url: string): void {
  const page = (): string => ["view", "id", "name", "sign_in"].map(param).join();
  const before = page();
  stopRestoring();
  places.set(entry.id, currentPlace());
  if (new URL(url, location.href).href !== location.href) history.pushState((entry = newEntry()), "", url);
  redraw();
  if (page() === before) return;
  scrollTo(0, 0);
  document.getElementById("main")?.focus({ preventScroll: true });
}

/** In place of this entry of the history, to which Back should not lead. */
export function replace(url: string): void {
  history.replaceState(entry, "", url);
  redraw();
}

function returnToEntry(event: PopStateEvent): void {
  if (!event.isTrusted) return;
  places.set(entry.id, currentPlace());
  entry = (event.state as Entry | null) ?? newEntry();
  restore(places.get(entry.id) ?? entry.place ?? { top: 0 });
}

export const amend = (changes: Params): void => navigate(amended(changes));

const picked = (names: string[]): Record<string, string[]> =>
  Object.fromEntries(names.map((name) => [name, params(name)]));

/** The filters as the URL has them, to take along to another view. The end of a range stays behind, since most views show the present. */
export const keptFilters = (): Params => picked([...DEVICE_FILTERS, "days", "from"]);

/** Those of them that pick devices. */
export const deviceFilters = (): Record<string, string[]> => picked(DEVICE_FILTERS);

let clockMs = Date.now();

/** `days` is counted back from a moment that moves only with this, so that a redraw asks for nothing new. */
export function advanceClock(): void {
  clockMs = Date.now() - (Date.now() % MINUTE_MS);
}

/** The start of the day in the URL, or of one so many days later, in the reader's zone. What is no day goes to the API as it is, to be named there. */
function midnight(name: string, later: number): string | null {
  const day = new Date(`${param(name)}T00:00`);
  day.setDate(day.getDate() + later);
  return Number.isNaN(day.getTime())
    ? param(name) || null
    : new Date(Math.max(day.getTime(), 0)).toISOString();
}

export function filterStart(): string | null {
  const days = Number(param("days"));
  return (
    midnight("from", 0) ??
    (days > 0 && days * DAY_MS < clockMs ? new Date(clockMs - days * DAY_MS).toISOString() : null)
  );
}

/** The time as the API takes it. Both of its days are part of it. */
export const period = (): Params => ({ from: filterStart(), to: midnight("to", 1) });

/** The filters as the API takes them, for a view of the present. */
export const apiFilters = (): Params => ({ ...deviceFilters(), from: filterStart() });

function followLink(event: MouseEvent): void {
  const url = event.target instanceof Element ? event.target.closest("a")?.getAttribute("href") : null;
  if (!url?.startsWith("./") || event.button !== 0 || event.ctrlKey || event.metaKey || event.shiftKey)
    return;
  event.preventDefault();
  navigate(url);
}

/** Redraws the caller with each change of the URL, and makes links between views load no page. */
export function useRoute(): void {
  const [, setSearch] = useState(location.search);
  useEffect(() => {
    const listening = new AbortController();
    const { signal } = listening;
    history.scrollRestoration = "manual";
    history.replaceState(entry, "");
    if (entry.place) restore(entry.place);
    addEventListener("popstate", returnToEntry, { signal });
    addEventListener("popstate", () => setSearch(location.search), { signal });
    addEventListener("beforeunload", () => history.replaceState({ ...entry, place: currentPlace() }, ""), {
      signal,
    });
    addEventListener("click", followLink, { signal });
    return () => listening.abort();
  }, []);
}
