import type { JSX } from "preact";
import { api } from "../api/client";
import type { BriefFinding, List } from "../api/types";
import { inWords } from "../format";
import { Card, Empty, Heading } from "../parts/basics";
import { Filters, type Option, UrlSelect, useFacets } from "../parts/filters";
import { Loaded, useLoad } from "../parts/load";
import { Pager, paging } from "../parts/table";
import { TimeFilter } from "../parts/time-filter";
import { deviceFilters, param, period } from "../route";
import { FindingList } from "../sections/findings";

const FINDINGS = 25;
const STATES: Option[] = [
  ["", "Current"],
  "open",
  "suspected",
  "acknowledged",
  "notice",
  "accepted",
  "resolved",
  ["all", "All states"],
];
const KINDS = [
  "outlier",
  "regression",
  "improvement",
  "driver_regression",
  "unstable",
  "failure",
  "health",
  "silent",
  "pattern",
];

export function FindingsPage(): JSX.Element {
  const filter = { ...deviceFilters(), ...period(), state: param("state"), kind: param("kind") };
  const findings = useLoad<List<BriefFinding>>(
    api("findings", { ...filter, form: "brief", ...paging("findings", FINDINGS) }),
  );
  const controls = (
    <>
      <UrlSelect name="state" label="State" options={STATES} />
      <UrlSelect
        name="kind"
        label="Kind"
        options={[["", "All kinds"], ...KINDS.map((kind): Option => [kind, inWords(kind)])]}
      />
      <a class="button quiet" href={api("findings.csv", filter)} aria-label="Download findings as CSV">
        CSV
      </a>
    </>
  );
  return (
    <>
      <Heading
        title="Findings"
        lead="Open findings are confirmed. Suspected ones rest on too few runs, and disappear if the next runs are normal. To see the stray bad runs that a large fleet has every day, choose that state."
      >
        <Filters facets={useFacets().reply} />
        <TimeFilter />
      </Heading>
      <Card title="The most urgent first" aside={controls}>
        <Loaded from={findings}>
          {(list) => (
            <>
              {list.items.length > 0 ? (
                <FindingList findings={list.items} />
              ) : (
                <Empty>There are no such findings.</Empty>
              )}
              <Pager name="findings" limit={FINDINGS} list={list} />
            </>
          )}
        </Loaded>
      </Card>
    </>
  );
}
