import type { JSX } from "preact";
import { listAll } from "../../api/client";
import type { AuditEntry } from "../../api/types";
import { formatFact, formatTime, inWords, labelTexts, NONE } from "../../format";
import { driverHref, hostHref } from "../../parts/links";
import { ListCard } from "../../parts/list-card";
import { type Column, type CsvRow, Download, pick } from "../../parts/table";
import { href, period } from "../../route";

/** Where a field of an entry leads, if it names something with a page. */
function linkOf({ action, subject }: AuditEntry, name: string, text: string): string | undefined {
  if (
    name === "host" ||
    name === "into" ||
    (name === "to" && action === "rename host") ||
    (name === "from" && action === "undo merge")
  )
    return hostHref(text);
  if (name === "device_id" || (name === "device" && "device_id" in subject))
    return href("device", { id: formatFact(subject.device_id) });
  return name === "run" || name === "finding"
    ? href(name, { id: text })
    : name === "driver"
      ? driverHref(text)
      : undefined;
}

function textOf(name: string, value: unknown): string {
  if (name === "metrics" && Array.isArray(value) && value.length === 0) return "the usual";
  return typeof value === "object" && !Array.isArray(value)
    ? labelTexts(value as Record<string, string>).join(", ") || "none"
    : formatFact(value);
}

function Subject(entry: AuditEntry): JSX.Element {
  return (
    <span class="prose">
      {Object.entries(entry.subject).map(([name, value], i) => {
        const text = textOf(name, value);
        const to = linkOf(entry, name, text);
        return (
          <span key={name}>
            {i > 0 && " · "}
            {inWords(name)} {to ? <a href={to}>{text}</a> : <b>{text}</b>}
          </span>
        );
      })}
    </span>
  );
}

const COLUMNS: Column<AuditEntry>[] = [
  { title: "Time", cell: ({ time }) => formatTime(time) },
  { title: "Who", cell: ({ by }) => by ?? NONE },
  { title: "Did", cell: ({ action }) => action },
  { title: "To", cell: Subject },
  {
    title: "From",
    cell: ({ actor }) =>
      [
        formatFact(actor.address ?? actor.machine),
        ...(actor.token ? [`token ${formatFact(actor.token)}`] : []),
      ].join(", "),
  },
];

export function Audit(): JSX.Element {
  const rows = async (): Promise<CsvRow[]> =>
    (await listAll<AuditEntry>("audit", period())).map((entry) => ({
      ...pick(entry, "id", "time", "by", "action"),
      actor: JSON.stringify(entry.actor),
      subject: JSON.stringify(entry.subject),
    }));
  return (
    <ListCard<AuditEntry>
      title="The newest first"
      path="audit"
      filter={{ ...period(), order: "newest" }}
      columns={COLUMNS}
      aside={<Download name="audit" rows={rows} />}
      empty="Nothing was done in this time."
    />
  );
}
