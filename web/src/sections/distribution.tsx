import type { JSX } from "preact";
import { api } from "../api/client";
import type { Group, List } from "../api/types";
import { Strips } from "../charts/strips";
import { Empty, MetricNote } from "../parts/basics";
import { Failure, Loaded, useLoad } from "../parts/load";
import { Pager, paging } from "../parts/table";
import type { Params } from "../route";

const SAMPLE = 5000; // more marks would only lie on top of each other
const GROUPS = 12;

interface Props {
  filter: Params;
  /** Null until it is known, and "" if there is none. */
  metric: string | null;
  failure?: string;
  /** A device to point out. */
  marked?: number;
}

export function Distribution({ filter, metric, failure, marked }: Props): JSX.Element {
  const groups = useLoad<List<Group>>(
    metric
      ? api("distribution", { ...filter, metric, sample: SAMPLE, mark: marked, ...paging("groups", GROUPS) })
      : null,
  );
  if (failure !== undefined) return <Failure message={failure} />;
  if (metric === "") return <Empty>There are no results here.</Empty>;
  return (
    <Loaded from={groups}>
      {(list) => (
        <>
          {list.items[0] ? (
            <MetricNote of={list.items.find((group) => group.description) ?? list.items[0]}>
              Each mark is a device; the box holds the middle half.
            </MetricNote>
          ) : (
            <Empty>No device that matches the filters has {metric}.</Empty>
          )}
          <Strips groups={list.items} marked={marked} />
          <Pager name="groups" limit={GROUPS} list={list} />
        </>
      )}
    </Loaded>
  );
}
