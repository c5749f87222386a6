/** Silences and events: of one host, or of the whole fleet. */
import type { JSX } from "preact";
import type { FleetEvent, Silence } from "../api/types";
import { formatCount, formatTime, labelTexts, NONE, splitLabel } from "../format";
import { Action, ActionForm, Field } from "../parts/action";
import { Badge } from "../parts/basics";
import { HostLink } from "../parts/links";
import { type Kept, ListCard } from "../parts/list-card";
import type { Column } from "../parts/table";
import { href, period } from "../route";
import { useSession } from "../session";

const ROWS = 10;
const MOST_CHARACTERS = 200;

interface Added {
  id: number;
  hosts: number;
}

export function Whom({ host, label }: Pick<Silence, "host" | "label">): JSX.Element {
  if (host !== null) return <HostLink host={host} />;
  return label ? (
    <a href={href("", { label: labelTexts(label) })}>{labelTexts(label).join(", ")}</a>
  ) : (
    <>the whole fleet</>
  );
}

/** What has been typed for a host or a label, as the API takes it. */
export const whomOf = (typed: string): object =>
  typed.includes("=") ? { label: Object.fromEntries([splitLabel(typed)]) } : typed ? { host: typed } : {};

export const WhomField = ({
  label = "Host or label",
  isOptional = false,
}: {
  label?: string;
  isOptional?: boolean;
}): JSX.Element => (
  <Field label={label}>
    <input name="whom" placeholder="A host's name, or KEY=VALUE" required={!isOptional} />
  </Field>
);

const BY: Column<{ by: string | null }> = { title: "By", cell: ({ by }) => by ?? NONE };

const OF_SILENCE: Column<Silence>[] = [
  { title: "For", cell: Whom },
  { title: "Hosts", isNumeric: true, cell: ({ hosts }) => hosts.toLocaleString("en") },
  { title: "Until", cell: ({ until }) => formatTime(until) },
  {
    title: "",
    cell: ({ id, state }) => (
      <Action
        post={[`silences/${id}/end`]}
        undo={[`silences/${id}/resume`]}
        done="The silence has ended."
        isOff={state !== "active"}
        hint="Findings that are still open then send their alerts"
      >
        End
      </Action>
    ),
  },
  {
    title: "State",
    cell: ({ state }) => (
      <span class="state">
        <Badge of={state} />
      </span>
    ),
  },
  { title: "Reason", cell: ({ reason }) => <span class="prose">{reason}</span> },
  BY,
];

export function Silences({ host }: { host?: string }): JSX.Element {
  return (
    <ListCard<Silence>
      title="Silences"
      path="silences"
      filter={{ host }}
      limit={ROWS}
      columns={OF_SILENCE}
      keyOf={({ id }) => id}
      empty="Nothing has been silenced."
    >
      <p class="muted">
        A silenced host sends no alerts. Its findings stay listed, and those that are still open send their
        alerts when the silence ends.
      </p>
      {useSession().mayOperate && (
        <ActionForm<Added>
          button="Silence"
          choice={(field) => ({
            post: [
              "silences",
              {
                ...(host ? { host } : whomOf(field("whom"))),
                until: new Date(field("until")),
                reason: field("reason"),
              },
            ],
            done: ({ hosts }) => `Silenced ${formatCount(hosts, "host")}.`,
            undo: ({ id }) => [`silences/${id}/end`],
          })}
        >
          {host === undefined && <WhomField />}
          <Field label="Until">
            <input name="until" type="datetime-local" required />
          </Field>
          <Field label="Reason">
            <input name="reason" maxLength={MOST_CHARACTERS} required />
          </Field>
        </ActionForm>
      )}
    </ListCard>
  );
}

const OF_EVENT: Column<Kept<FleetEvent>>[] = [
  { title: "Time", cell: ({ time }) => formatTime(time) },
  { title: "For", cell: Whom },
  { title: "What", cell: ({ text, isGone }) => <span class="prose">{isGone ? <s>{text}</s> : text}</span> },
  BY,
  {
    title: "",
    isNumeric: true,
    cell: ({ id, isGone }) => (
      <Action
        post={[`events/${id}/remove`]}
        undo={[`events/${id}/restore`]}
        done="The event is removed."
        isOff={isGone}
        hint="It leaves the charts and the findings"
      >
        Remove
      </Action>
    ),
  },
];

export function Events({ host }: { host?: string }): JSX.Element {
  return (
    <ListCard<FleetEvent>
      title="Events"
      path="events"
      filter={{ host, ...period() }}
      limit={ROWS}
      columns={OF_EVENT}
      keyOf={({ id }) => id}
      empty="There are no events in this time."
    >
      <p class="muted">
        An event shows on the charts of its hosts. A finding that begins right after one names it as a
        possible cause.
      </p>
      {useSession().mayOperate && (
        <ActionForm<Added>
          button="Add the event"
          choice={(field) => ({
            post: [
              "events",
              {
                ...(host ? { host } : whomOf(field("whom"))),
                time: field("time") ? new Date(field("time")) : null,
                text: field("text"),
              },
            ],
            done: ({ hosts }) => `The event is noted for ${formatCount(hosts, "host")}.`,
            undo: ({ id }) => [`events/${id}/remove`],
          })}
        >
          {host === undefined && <WhomField label="Host or label; empty for all" isOptional />}
          <Field label="When; empty for now">
            <input name="time" type="datetime-local" />
          </Field>
          <Field label="What was done">
            <input name="text" placeholder="BIOS updated" maxLength={MOST_CHARACTERS} required />
          </Field>
        </ActionForm>
      )}
    </ListCard>
  );
}
