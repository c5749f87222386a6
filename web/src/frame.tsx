/** The bar above every page, and which page a URL names. */
import type { ComponentChildren, JSX } from "preact";
import { useErrorBoundary } from "preact/hooks";
import { messageOf } from "./api/client";
import type { Access } from "./api/types";
import { AgentsPage } from "./pages/agents";
import { ComparePage } from "./pages/compare";
import { DevicePage } from "./pages/device";
import { DriversPage } from "./pages/drivers";
import { FindingPage } from "./pages/finding";
import { FindingsPage } from "./pages/findings";
import { FleetPage } from "./pages/fleet";
import { HostPage } from "./pages/host";
import { HostSettingsPage } from "./pages/manage/host";
import { MANAGE_PAGES, ManagePage } from "./pages/manage/pages";
import { ModelPage } from "./pages/model";
import { RunPage } from "./pages/run";
import { VariancePage } from "./pages/variance";
import { SignInLink } from "./parts/links";
import { Failure } from "./parts/load";
import { Search } from "./parts/search";
import { ThemeSwitch } from "./parts/theme";
import { href, keptFilters, param } from "./route";

const PAGES: { view: string; tab?: string; Page: () => JSX.Element | null }[] = [
  { view: "", tab: "Fleet", Page: FleetPage },
  { view: "findings", tab: "Findings", Page: FindingsPage },
  { view: "model", tab: "Models", Page: ModelPage },
  { view: "drivers", tab: "Drivers", Page: DriversPage },
  { view: "variance", tab: "Variance", Page: VariancePage },
  { view: "compare", tab: "Compare", Page: ComparePage },
  { view: "agents", tab: "Agents", Page: AgentsPage },
  ...MANAGE_PAGES.map(({ view }, i) => ({ view, tab: i === 0 ? "Manage" : undefined, Page: ManagePage })),
  { view: "host-settings", Page: HostSettingsPage },
  { view: "finding", Page: FindingPage },
  { view: "host", Page: HostPage },
  { view: "device", Page: DevicePage },
  { view: "run", Page: RunPage },
];

function Guarded({ children }: { children: ComponentChildren }): JSX.Element {
  const [error] = useErrorBoundary() as [unknown, unknown];
  return error ? <Failure message={messageOf(error)} /> : <>{children}</>;
}

export function CurrentPage(): JSX.Element {
  const page = PAGES.find(({ view }) => view === param("view"));
  if (!page) return <Failure message={`there is no page “${param("view")}”`} />;
  return (
    <Guarded key={[page.view, param("id"), param("name")].join()}>
      <page.Page />
    </Guarded>
  );
}

interface Props {
  access: Access | undefined;
  onSignOut: () => void;
  children: ComponentChildren;
}

export function Frame({ access, onSignOut, children }: Props): JSX.Element {
  const filters = param("view") === "compare" ? {} : keptFilters();
  const current = PAGES.find(({ view }) => view === param("view"))?.Page;
  return (
    <>
      <button class="skip" onClick={() => document.getElementById("main")?.focus()}>
        Skip to the content
      </button>
      {access?.simulated && (
        <p class="simulated" role="note">
          <strong>Simulated data.</strong> This fleet holds generated results, which no hardware measured.
        </p>
      )}
      <header class="top">
        <a class="brand" href="./">
          <img src="assets/favicon.svg" alt="" width="16" height="16" /> clfleet
        </a>
        {access?.may_read && (
          <>
            <nav aria-label="Pages">
              {PAGES.filter(({ tab }) => tab).map(({ view, tab, Page }) => (
                <a
                  key={view}
                  href={href(view, view === "compare" ? {} : filters)}
                  aria-current={Page === current ? "page" : undefined}
                >
                  {tab}
                </a>
              ))}
            </nav>
            <Search />
          </>
        )}
        <div class="account">
          <ThemeSwitch />
          {access?.user && <small title={access.user}>{access.user}</small>}
          {access?.signed_in && (
            <button class="quiet" onClick={onSignOut}>
              Sign out
            </button>
          )}
          {access?.may_read && !access.signed_in && !access.may_admin && (
            <SignInLink>{access.user ? "Use a token" : "Sign in"}</SignInLink>
          )}
        </div>
      </header>
      <main id="main" tabIndex={-1}>
        {children}
      </main>
    </>
  );
}
