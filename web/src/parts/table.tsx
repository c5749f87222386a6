/** A table, its pages and its download. */
import type { ComponentChildren, JSX } from "preact";
import { useState } from "preact/hooks";
import { messageOf } from "../api/client";
import type { List } from "../api/types";
import { saveCsv, type Value } from "../csv";
import { amend, param, type Params } from "../route";

export interface Column<Row> {
  title: string;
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
      <button disabled={start === 0} onClick={() => turn(start - limit)}>
        Previous
      </button>
      <span>
        {list.items.length > 0 ? `${start + 1}–${start + list.items.length}` : "none"}
        {list.total !== undefined && ` of ${list.total.toLocaleString("en")}`}
      </span>
      <button disabled={!list.next} onClick={() => turn(start + limit)}>
        Next
      </button>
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
}: {
  name: string;
  rows: () => CsvRow[] | Promise<CsvRow[]>;
}): JSX.Element {
  const [state, setState] = useState<{ isBusy?: boolean; failure?: string }>({});
  const save = async (): Promise<void> => {
    setState({ isBusy: true });
    try {
      const all = await rows();
      const columns = [...new Set(all.flatMap(Object.keys))];
      saveCsv(name, [columns, ...all.map((row) => columns.map((column) => row[column]))]);
      setState({});
    } catch (error) {
      setState({ failure: messageOf(error) });
    }
  };
  return (
    <>
      {state.failure && (
        <span class="fault" role="alert">
          Not saved: {state.failure}.
        </span>
      )}
      <button
        class="quiet"
        disabled={state.isBusy}
        onClick={() => void save()}
        aria-label={`Download ${name} as CSV`}
      >
        CSV
      </button>
    </>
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
}

export function Table<Row>({ columns, rows, sort, isCurrent }: Props<Row>): JSX.Element {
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
            <tr key={i} aria-current={isCurrent?.(row) || undefined}>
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
