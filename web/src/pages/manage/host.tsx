/** What can be changed about one host. */
import type { JSX } from "preact";
import type { Host, Merge } from "../../api/types";
import { formatCount, labelTexts, splitLabel } from "../../format";
import { Action, ActionForm, Field } from "../../parts/action";
import { Card, Heading } from "../../parts/basics";
import { HostLink } from "../../parts/links";
import { href } from "../../route";
import { Events, Silences } from "../../sections/maintenance";
import { useSession } from "../../session";
import { OfHost } from "../host";
import { NeedsAdmin } from "./pages";

const settingsOf = (name: string): string => href("host-settings", { name });

/** A value for each label that is new or changed, and null for each that is gone. */
function changesOf(text: string, old: Host["labels"]): Record<string, string | null> {
  const typed = new Map<string, string>();
  for (const line of text.split("\n").filter((line) => line.trim())) {
    const [key, value] = splitLabel(line);
    if (!line.includes("=") || typed.has(key) || (value.includes("=") && value !== old[key]))
      throw new Error(`“${line.trim()}”: give each label once, as KEY=VALUE on a line of its own`);
    typed.set(key, value);
  }
  const gone = Object.keys(old).filter((key) => !typed.has(key));
  return Object.fromEntries([
    ...gone.map((key): [string, null] => [key, null]),
    ...[...typed].filter(([key, value]) => old[key] !== value),
  ]);
}

function Labels({ host: { host, labels } }: { host: Host }): JSX.Element {
  const text = labelTexts(labels).join("\n");
  return (
    <Card title="Labels">
      <ActionForm<{ previous: object }>
        button="Save the labels"
        choice={(field) => ({
          post: ["hosts/label", { host, labels: changesOf(field("labels"), labels) }],
          done: "The labels are saved.",
          undo: ({ previous }) => ["hosts/label", { host, labels: previous }],
        })}
      >
        <Field label="KEY=VALUE, one to a line">
          <textarea name="labels" rows={5} defaultValue={text} />
        </Field>
      </ActionForm>
    </Card>
  );
}

function Name({ host: { host, merged } }: { host: Host }): JSX.Element {
  const [latest] = merged;
  return (
    <Card title="Name">
      <ActionForm
        button="Rename"
        choice={(field) => ({
          post: ["hosts/rename", { host, to: field("to") }],
          done: `${host} is now called ${field("to")}. Its agent needs no change.`,
          undo: ["hosts/rename", { host: field("to"), to: host }],
          then: settingsOf(field("to")),
        })}
      >
        <Field label="A new name">
          <input name="to" required />
        </Field>
      </ActionForm>
      <ActionForm<Merge>
        button="Merge"
        choice={(field) => ({
          post: ["hosts/merge", { host, into: field("into") }],
          done: ({ into, runs, revoked_key }) =>
            `${host} and its ${formatCount(runs, "run")} are now part of ${into}.${revoked_key ? " The older of their keys is revoked." : ""}`,
          undo: ["hosts/unmerge", { host }],
          then: settingsOf(field("into")),
        })}
      >
        <Field label="Or the host to merge this one into">
          <input name="into" required />
        </Field>
      </ActionForm>
      {latest !== undefined && (
        <Action
          post={["hosts/unmerge", { host: latest }]}
          undo={["hosts/merge", { host: latest, into: host }]}
          done={`${latest} is a host again.`}
          then={settingsOf(latest)}
          hint="It gets back its runs, its key and its labels"
        >
          Undo the merge of {latest}
        </Action>
      )}
    </Card>
  );
}

export function HostSettingsPage(): JSX.Element {
  const { mayAdmin } = useSession();
  return (
    <OfHost>
      {(host) => (
        <>
          <Heading
            title={`Settings of ${host.host}`}
            shown={
              <>
                Settings of <HostLink host={host.host} />
              </>
            }
          />
          {mayAdmin && (
            <div class="pair">
              <Labels host={host} />
              <Name host={host} />
            </div>
          )}
          <Silences host={host.host} />
          <Events host={host.host} />
          {!mayAdmin && <NeedsAdmin what="Its name and its labels" />}
        </>
      )}
    </OfHost>
  );
}
