/** Light or dark: the system's, until the reader picks the other. */
import type { JSX } from "preact";

const KEY = "clfleet-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const systemTheme = (): string => (systemIsDark.matches ? "dark" : "light");

/** A browser may forbid storage. The choice then lasts for this visit. */
function withStorage<Value>(use: (storage: Storage) => Value): Value | null {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export function applyTheme(): void {
  document.documentElement.dataset.theme = withStorage((storage) => storage.getItem(KEY)) ?? systemTheme();
  systemIsDark.onchange = applyTheme;
}

function toggle(): void {
  const theme = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
  document.documentElement.dataset.theme = theme;
  withStorage((storage) => (theme === systemTheme() ? storage.removeItem(KEY) : storage.setItem(KEY, theme)));
}

export function ThemeSwitch(): JSX.Element {
  return (
    <button class="quiet" onClick={toggle} aria-label="Switch theme" title="Switch between light and dark">
      <svg viewBox="0 0 16 16" width="14" height="14" aria-hidden="true">
        <circle cx="8" cy="8" r="7" fill="none" stroke="currentColor" stroke-width="1.5" />
        <path d="M8 1a7 7 0 0 0 0 14z" fill="currentColor" />
      </svg>
    </button>
  );
}
