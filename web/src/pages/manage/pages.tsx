/** The pages under the tab Manage. */
import type { JSX } from "preact";
import { Empty, Heading } from "../../parts/basics";
import { SignInLink } from "../../parts/links";
import { TimeFilter } from "../../parts/time-filter";
import { href, param } from "../../route";
import { Events, Silences } from "../../sections/maintenance";
import { useSession } from "../../session";
import { Alerts } from "./alerts";
import { Audit } from "./audit";
import { LeftOut } from "./left-out";
import { References } from "./references";
import { Tokens } from "./tokens";

const Maintenance = (): JSX.Element => (
  <>
    <Silences />
    <Events />
  </>
);

export const MANAGE_PAGES = [
  { view: "maintenance", title: "Maintenance", Page: Maintenance, hasTime: true },
  { view: "left-out", title: "Left out", Page: LeftOut },
  { view: "references", title: "References", Page: References },
  { view: "alerts", title: "Alerts", Page: Alerts, needsAdmin: true },
  { view: "tokens", title: "Tokens", Page: Tokens, needsAdmin: true },
  { view: "audit", title: "Audit log", Page: Audit, needsAdmin: true, hasTime: true },
];

export const NeedsAdmin = ({ what }: { what: string }): JSX.Element => (
  <div class="card">
    <Empty>
      {what} are for admins. <SignInLink>Sign in with an admin token</SignInLink>.
    </Empty>
  </div>
);

export function ManagePage(): JSX.Element | null {
  const { mayAdmin } = useSession();
  const page = MANAGE_PAGES.find(({ view }) => view === param("view"));
  if (!page) return null;
  return (
    <>
      <nav class="sections" aria-label="Manage">
        {MANAGE_PAGES.map(({ view, title }) => (
          <a
            key={view}
            class={view === page.view ? "button set" : "button"}
            href={href(view)}
            aria-current={view === page.view ? "page" : undefined}
          >
            {title}
          </a>
        ))}
      </nav>
      <Heading title={page.title}>{page.hasTime && <TimeFilter />}</Heading>
      {page.needsAdmin && !mayAdmin ? <NeedsAdmin what="Alerts, tokens and the audit log" /> : <page.Page />}
    </>
  );
}
