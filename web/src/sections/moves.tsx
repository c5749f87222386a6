/** Cards that have changed hosts, and whether their faults went along. */
import type { JSX } from "preact";
import { api } from "../api/client";
import type { List, Move } from "../api/types";
import { formatCount, formatTime, inWords, shortUid } from "../format";
import { Badge, Card } from "../parts/basics";
import { DeviceLink, Linked, namesOfDevice } from "../parts/links";
import { Loaded, useLoad } from "../parts/load";
import { type Column, Table } from "../parts/table";
import type { Params } from "../route";

function OneMove({ move }: { move: Move }): JSX.Element {
  const { from, to, successor, faults, arrived_with } = move;
  const columns: Column<Move["faults"][number]>[] = [
    { title: "Its fault before", cell: ({ metric, kind }) => `${metric}: ${inWords(kind)}` },
    { title: "With the card", cell: ({ card }) => <Badge of={card} /> },
    {
      title: "In the old slot",
      cell: ({ slot }) =>
        successor ? <Badge of={slot} /> : <span class="muted">no other card has been measured there</span>,
    },
  ];
  return (
    <div>
      <p>
        <strong>
          <Linked text={move.message} names={[from, to].flatMap(namesOfDevice)} />
        </strong>
      </p>
      <p class="muted">
        The card was <DeviceLink device={from} /> until {formatTime(from.last)}. From {formatTime(to.since)}{" "}
        on it has had {formatCount(to.runs, "run")} as <DeviceLink device={to} />.
        {shortUid(move.card) !== shortUid(to.uid) && ` Its serial number is ${move.card}.`}
        {successor && (
          <>
            {" "}
            The next card in its old slot is <DeviceLink device={successor} />, with{" "}
            {formatCount(successor.runs, "run")}.
          </>
        )}
        {move.verdict === "new" && ` The new fault is in ${arrived_with.join(", ")}.`}
      </p>
      {faults.length > 0 && <Table columns={columns} rows={faults} />}
    </div>
  );
}

/** Of a host or of devices. Nothing if there are none. */
export function Moves({ filter }: { filter: Params }): JSX.Element | null {
  const moves = useLoad<List<Move>>(api("moves", filter));
  if (moves.failure === undefined && !moves.reply?.items.length) return null;
  return (
    <Card title="Moves between hosts">
      <Loaded from={moves}>
        {({ items }) =>
          items.map((move) => (
            <OneMove key={move.card + move.to.since + String(move.to.device_id)} move={move} />
          ))
        }
      </Loaded>
    </Card>
  );
}
