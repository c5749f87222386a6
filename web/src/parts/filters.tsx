/** Choices that live in the URL. */
import type { JSX } from "preact";
import { api } from "../api/client";
import type { Facets, List } from "../api/types";
import { amend, param, params } from "../route";
import { type Loading, useLoad } from "./load";

export type Option = string | [value: string, text: string];

interface SelectProps {
  label: string;
  value: string;
  options: Option[];
  onPick: (value: string) => void;
}

/** A value from the URL that is not among the options is shown all the same, since it is in force. */
export function Select({ label, value, options, onPick }: SelectProps): JSX.Element {
  const pairs = options.map((option): [string, string] =>
    typeof option === "string" ? [option, option] : option,
  );
  if (!pairs.some(([known]) => known === value)) pairs.push([value, value]);
  return (
    <select
      aria-label={label}
      value={value}
      class={value && pairs[0]?.[0] === "" ? "set" : undefined}
      onChange={(event) => onPick(event.currentTarget.value)}
    >
      {pairs.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function UrlSelect({
  name,
  label,
  options,
  value = param(name),
}: {
  name: string;
  label: string;
  options: Option[];
  value?: string;
}): JSX.Element {
  return (
    <Select label={label} value={value} options={options} onPick={(picked) => amend({ [name]: picked })} />
  );
}

export const useFacets = (): Loading<Facets> => useLoad(api("facets", { model: param("model") }));

/** With `current`, one model is always chosen. */
export function ModelFilter({
  facets,
  current,
}: {
  facets: Facets | undefined;
  current?: string;
}): JSX.Element {
  const models = facets?.models ?? [];
  return (
    <Select
      label="Model"
      value={current ?? param("model")}
      options={current === undefined ? [["", "All models"], ...models] : models}
      onPick={(model) => amend({ model, driver: null })}
    />
  );
}

/** Labels add up, one for each key. */
function LabelFilter({ labels }: { labels: string[] }): JSX.Element {
  const chosen = params("label");
  const keyOf = (label: string): string | undefined => label.split("=")[0];
  const add = (label: string): void =>
    amend({ label: [...chosen.filter((other) => keyOf(other) !== keyOf(label)), label] });
  return (
    <>
      {chosen.map((label) => (
        <button
          key={label}
          class="set"
          aria-label={`Remove ${label}`}
          onClick={() => amend({ label: chosen.filter((other) => other !== label) })}
        >
          {label} ×
        </button>
      ))}
      {labels.length > 0 && (
        <Select
          label="Label"
          value=""
          options={[["", chosen.length ? "Add a label" : "All labels"], ...labels]}
          onPick={add}
        />
      )}
    </>
  );
}

interface FiltersProps {
  facets: Facets | undefined;
  model?: string;
}

export function Filters({ facets, model }: FiltersProps): JSX.Element {
  return (
    <>
      <ModelFilter facets={facets} current={model} />
      <UrlSelect name="driver" label="Driver" options={[["", "All drivers"], ...(facets?.drivers ?? [])]} />
      <LabelFilter labels={facets?.labels ?? []} />
    </>
  );
}

/** The URL's metric, or else a memory bandwidth if there is one. */
export function chooseMetric(names: string[]): string {
  const liked = [
    /^memory\.read$/,
    /^memory\.(copy|triad|write)$/,
    /global.*bandwidth/,
    /bandwidth/,
    /^memory\./,
  ];
  return (
    param("metric") ||
    (liked.flatMap((pattern) => names.filter((name) => pattern.test(name)))[0] ?? names[0] ?? "")
  );
}

export interface MetricChoice {
  names: Loading<List<{ metric: string }>>;
  /** Null until it is known, and "" if there is none. */
  metric: string | null;
  picker: JSX.Element | null;
}

/** `model` is null until it is known. */
export function useMetric(model: string | null): MetricChoice {
  const names = useLoad<List<{ metric: string }>>(model === null ? null : api("measures", { model }));
  const options = names.reply?.items.map(({ metric }) => metric) ?? [];
  const metric = param("metric") || (names.isBusy ? null : chooseMetric(options));
  const picker =
    options.length > 0 ? (
      <UrlSelect name="metric" label="Metric" options={options} value={metric ?? ""} />
    ) : null;
  return { names, metric, picker };
}
