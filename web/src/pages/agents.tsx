/** Is every host's agent at work? */
import type { JSX } from "preact";
import { Heading } from "../parts/basics";
import { Filters, UrlSelect, useFacets } from "../parts/filters";
import { MeasureNow } from "../parts/measure-now";
import { deviceFilters, param } from "../route";
import { Agents, Requests } from "../sections/agents";

export function AgentsPage(): JSX.Element {
  const facets = useFacets();
  const filter = { ...deviceFilters(), with: param("with") };
  return (
    <>
      <Heading title="Agents">
        <UrlSelect
          name="with"
          label="Show"
          options={[
            ["", "All agents"],
            ["trouble", "In trouble"],
          ]}
        />
        <Filters facets={facets.reply} />
        <MeasureNow of={filter} />
      </Heading>
      <Agents filter={filter} />
      <Requests filter={filter} />
    </>
  );
}
