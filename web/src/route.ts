/** All of a view's state is in its URL's query, so that it can be shared and Back works. */
import { useEffect, useState } from "preact/hooks";

/** What is empty is left out. */
export type Params = Record<string, string | number | string[] | null | undefined>;

const FILTERS = ["model", "driver", "label", "days"];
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

export function navigate(url: string): void {
  const place = (): string => ["view", "id", "name"].map(param).join();
  const before = place();
  if (new URL(url, location.href).href !== location.href) history.pushState(null, "", url);
  dispatchEvent(new PopStateEvent("popstate"));
  if (place() === before) return;
  scrollTo(0, 0);
  document.getElementById("main")?.focus({ preventScroll: true });
}

export const amend = (changes: Params): void => navigate(amended(changes));

/** The filters as the URL has them, to take along to another view. */
export const keptFilters = (): Params => Object.fromEntries(FILTERS.map((name) => [name, params(name)]));

/** Those of them that pick devices. */
export const deviceFilters = (): Record<string, string[]> =>
  Object.fromEntries(FILTERS.filter((name) => name !== "days").map((name) => [name, params(name)]));

let clockMs = Date.now();

/** `days` is counted back from a moment that moves only with this, so that a redraw asks for nothing new. */
export function advanceClock(): void {
  clockMs = Date.now() - (Date.now() % MINUTE_MS);
}

export function filterStart(): string | null {
  const days = Number(param("days"));
  return days > 0 && days * DAY_MS < clockMs ? new Date(clockMs - days * DAY_MS).toISOString() : null;
}

/** The filters as the API takes them. */
export const apiFilters = (): Params => ({ ...keptFilters(), days: null, from: filterStart() });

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
    const follow = (): void => setSearch(location.search);
    addEventListener("popstate", follow);
    addEventListener("click", followLink);
    return () => {
      removeEventListener("popstate", follow);
      removeEventListener("click", followLink);
    };
  }, []);
}
