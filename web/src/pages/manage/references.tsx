/** What each model is known to be able to do. */
import type { JSX } from "preact";
import { api } from "../../api/client";
import type { List, Reference } from "../../api/types";
import { formatPercent, formatTime, formatValue } from "../../format";
import { Action, ActionForm, Field, type Post } from "../../parts/action";
import { useFacets } from "../../parts/filters";
import { type Kept, ListCard } from "../../parts/list-card";
import { useLoad } from "../../parts/load";
import type { Column } from "../../parts/table";
import { href } from "../../route";
import { Whom, WhomField, whomOf } from "../../sections/maintenance";
import { useSession } from "../../session";

const pinAgain = ({ model, host, label, file, values, tolerance }: Reference): Post => [
  "references",
  { model, host, label, file, values, tolerance },
];

function Source(reference: Reference): JSX.Element {
  if (!reference.values) return <Whom {...reference} />;
  return (
    <details>
      <summary>{reference.file}</summary>
      {reference.values.map(({ metric, method, value, unit }) => (
        <div key={`${metric} ${method}`}>
          {metric}: {formatValue(value, unit)}
        </div>
      ))}
    </details>
  );
}

const COLUMNS: Column<Kept<Reference>>[] = [
  {
    title: "Model",
    cell: ({ model, isGone }) => <a href={href("model", { model })}>{isGone ? <s>{model}</s> : model}</a>,
  },
  { title: "Known to be good", cell: Source },
  {
    title: "Tolerance",
    isNumeric: true,
    cell: ({ tolerance }) => (tolerance === null ? "the default" : formatPercent(tolerance)),
  },
  {
    title: "Metrics",
    isNumeric: true,
    cell: ({ metrics }) => metrics || <span class="fault">none, so it judges nothing</span>,
  },
  { title: "Pinned", cell: ({ set_at }) => formatTime(set_at) },
];

const REMOVE: Column<Kept<Reference>> = {
  title: "",
  isNumeric: true,
  cell: (reference) => (
    <Action
      post={["references/remove", { model: reference.model }]}
      undo={pinAgain(reference)}
      done={`${reference.model} has no reference any more.`}
      isOff={reference.isGone}
      hint="The model is then judged by its siblings alone"
    >
      Remove
    </Action>
  ),
};

function Pin(): JSX.Element {
  const models = useFacets().reply?.models ?? [];
  const pinned = useLoad<List<Reference>>(api("references")).reply?.items;
  return (
    <ActionForm
      button="Pin"
      choice={(field) => {
        const model = field("model");
        const replaced = pinned?.find((reference) => reference.model === model);
        return {
          post: [
            "references",
            {
              model,
              ...whomOf(field("whom")),
              tolerance: field("tolerance") ? Number(field("tolerance")) / 100 : null,
            },
          ],
          done: `${model} is now judged against that reference${replaced ? ", in place of its last one" : " too"}.`,
          undo: replaced ? pinAgain(replaced) : ["references/remove", { model }],
        };
      }}
    >
      <Field label="Model">
        <select name="model" required>
          {models.map((model) => (
            <option key={model} value={model}>
              {model}
            </option>
          ))}
        </select>
      </Field>
      <WhomField />
      <Field label="Tolerance in percent; empty for the default">
        <input name="tolerance" type="number" min="0.5" max="90" step="any" />
      </Field>
    </ActionForm>
  );
}

export function References(): JSX.Element {
  const { mayAdmin } = useSession();
  return (
    <ListCard<Reference>
      title="Pinned references"
      path="references"
      columns={mayAdmin ? [...COLUMNS, REMOVE] : COLUMNS}
      keyOf={({ model }) => model}
      empty="No model has a reference."
    >
      <p class="muted">
        A device that is slower than its model's reference is a finding, even if all of its siblings are as
        slow. To pin a file's values, use <code>clfleet-server reference set</code>.
      </p>
      {mayAdmin && <Pin />}
    </ListCard>
  );
}
