/** A table, its pages and its download. */
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../api/client";
import type { List } from "../api/types";
import { saveCsv, type Value } from "../csv";
import { amend, param, type Params } from "../route";
import { useSession } from "../session";
import { Button } from "./button";

export interface Column<Row> {
  title: ComponentChildren;
  cell: (row: Row) => ComponentChildren;
  isNumeric?: boolean;
  /** The API's name for the order by this column. */
  sort?: string;
  hint?: string;
}

/** A list's place is in the URL, as NAME_at. */
export function paging(name: string, limit: number): Params & { limit: number } {
  return { limit, cursor: /^\d{1,9}$/.test(param(`${name}_at`)) ? param(`${name}_at`) : null };
}

export function Pager({
  name,
  limit,
  list,
}: {
  name: string;
  limit: number;
  list: List<unknown>;
}): JSX.Element | null {
  const start = Number(paging(name, limit).cursor);
  if (start === 0 && !list.next) return null;
  const turn = (to: number): void => amend({ [`${name}_at`]: to > 0 ? to : null });
  return (
    <nav class="pager" aria-label={`Pages of ${name}`}>
      <Button isOff={start === 0} onPress={() => turn(start - limit)}>
        Previous
      </Button>
      <span>
        {list.items.length > 0 ? `${start + 1}–${start + list.items.length}` : "none"}
        {list.total !== undefined && ` of ${list.total.toLocaleString("en")}`}
      </span>
      <Button isOff={!list.next} onPress={() => turn(start + limit)}>
        Next
      </Button>
    </nav>
  );
}

/** One row of a CSV file, by column. */
export type CsvRow = Record<string, Value>;

/** The named fields of an item. */
export function pick<Name extends string>(item: Partial<Record<Name, Value>>, ...names: Name[]): CsvRow {
  return Object.fromEntries(names.map((name) => [name, item[name]]));
}

/** `rows` gives every row, not only those on the page. */
export function Download({
  name,
  rows,
  children = "CSV",
}: {
  name: string;
  children?: string;
  rows: () => CsvRow[] | Promise<CsvRow[]>;
}): JSX.Element {
  const { tell } = useSession();
  const [isBusy, setBusy] = useState(false);
  const save = async (): Promise<void> => {
    setBusy(true);
    try {
      const all = await rows();
      const columns = [...new Set(all.flatMap(Object.keys))];
      saveCsv(name, [columns, ...all.map((row) => columns.map((column) => row[column]))]);
    } catch (error) {
      tell({ text: `Not saved: ${messageOf(error)}.`, hasFailed: true });
    }
    setBusy(false);
  };
  return (
    <Button class="quiet" isOff={isBusy} onPress={() => void save()} aria-label={`Download ${name} as CSV`}>
      {children}
    </Button>
  );
}

function Header<Row>({ column, sort }: { column: Column<Row>; sort: string | undefined }): JSX.Element {
  const order = !column.sort
    ? undefined
    : sort === column.sort
      ? "ascending"
      : sort === `-${column.sort}`
        ? "descending"
        : "none";
  return (
    <th scope="col" class={column.isNumeric ? "number" : undefined} title={column.hint} aria-sort={order}>
      {column.sort ? (
        <button onClick={() => amend({ sort: (order === "ascending" ? "-" : "") + (column.sort ?? "") })}>
          {column.title}
        </button>
      ) : (
        column.title
      )}
    </th>
  );
}

interface Props<Row> {
  columns: Column<Row>[];
  rows: Row[];
  sort?: string;
  isCurrent?: (row: Row) => boolean;
  /** For rows with controls, which must stay with their row. */
  keyOf?: (row: Row) => string | number;
}

export function Table<Row>({ columns, rows, sort, isCurrent, keyOf }: Props<Row>): JSX.Element {
  return (
    <div class="scroller">
      <table>
        <thead>
          <tr>
            {columns.map((column, i) => (
              <Header key={i} column={column} sort={sort} />
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, i) => (
            <tr key={keyOf?.(row) ?? i} aria-current={isCurrent?.(row) || undefined}>
              {columns.map(({ cell, isNumeric }, j) => (
                <td key={j} class={isNumeric ? "number" : undefined}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
