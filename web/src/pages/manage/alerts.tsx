/** Where alerts go, and whether they arrive. */
import type { JSX } from "preact";
import { api } from "../../api/client";
import type { Delivery, Destination, List } from "../../api/types";
import { formatCount } from "../../format";
import { Action } from "../../parts/action";
import { Card, Empty } from "../../parts/basics";
import { Loaded, useLoad } from "../../parts/load";
import { type Column, Table } from "../../parts/table";

function describe({ items: [delivery] }: List<Delivery>): string {
  if (!delivery || delivery.error !== null)
    throw new Error(delivery?.error ?? "there is no such destination");
  return `The ${delivery.name} took a test message.`;
}

const COLUMNS: Column<Destination>[] = [
  { title: "Destination", cell: ({ name }) => name },
  {
    title: "",
    cell: ({ id }) => (
      <Action
        post={["destinations/test", { id }]}
        undo={null}
        done={describe}
        hint="Sends a message that says that it is a test"
      >
        Send a test
      </Action>
    ),
  },
  { title: "Takes", cell: ({ takes }) => <span class="prose">{takes}</span> },
  {
    title: "Hosts",
    isNumeric: true,
    hint: "Those that have its labels",
    cell: ({ hosts }) => (hosts > 0 ? hosts.toLocaleString("en") : <span class="fault">none</span>),
  },
  {
    title: "Waiting",
    isNumeric: true,
    cell: ({ waiting, tries }) =>
      tries > 1 ? (
        <span class="fault">
          {waiting}, refused {formatCount(tries - 1, "time")} or more
        </span>
      ) : (
        waiting
      ),
  },
];

export function Alerts(): JSX.Element {
  const destinations = useLoad<List<Destination>>(api("destinations"));
  return (
    <Card title="Destinations">
      <p class="muted">
        They are set in the server's configuration, with <code>email</code> and the webhooks, since their
        addresses are secrets.
      </p>
      <Loaded from={destinations}>
        {({ items }) =>
          items.length > 0 ? (
            <Table columns={COLUMNS} rows={items} keyOf={({ id }) => id} />
          ) : (
            <Empty>None is set, so nobody is told of a finding.</Empty>
          )
        }
      </Loaded>
    </Card>
  );
}
