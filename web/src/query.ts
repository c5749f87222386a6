import { useEffect, useState } from "preact/hooks";

/** An empty value removes its parameter. `replace` is for changes that Back should not step through. */
export type SetQuery = (changes: Record<string, string>, replace?: boolean) => void;

/** A view's state, kept in its URL so that it can be shared and Back works. */
export function useQuery(): [URLSearchParams, SetQuery] {
  const [search, setSearch] = useState(location.search);
  useEffect(() => {
    const follow = (): void => setSearch(location.search);
    addEventListener("popstate", follow);
    return () => removeEventListener("popstate", follow);
  }, []);

  const setQuery: SetQuery = (changes, replace = false) => {
    const url = new URL(location.href);
    for (const [name, value] of Object.entries(changes)) {
      if (value) url.searchParams.set(name, value);
      else url.searchParams.delete(name);
    }
    history[replace ? "replaceState" : "pushState"](null, "", url);
    setSearch(url.search);
  };
  return [new URLSearchParams(search), setQuery];
}
