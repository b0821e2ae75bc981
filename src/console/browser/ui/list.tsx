// The frame of every list: loading, failed, empty, searched and paged.
import { SearchX } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useSettleOn } from "../data/gesture.ts";
import { PAGE_SIZE, type Paged } from "../data/query.ts";
import { Button } from "./button.tsx";
import { found, SearchBox } from "./fields.tsx";
import { Empty, Loaded } from "./states.tsx";
import { type Column, idOf, Table } from "./table.tsx";

interface Props<T> {
  query: Paged<T>;
  empty?: ReactNode;
  /** Draws the records as a table. `children` draws them in any other way. */
  columns?: (Column<T> | false)[];
  children?: (rows: T[]) => ReactNode;
  /** For records that have no `id`. */
  keyOf?: (row: T) => string;
  /** These two are for a list that is loaded whole. */
  sort?: (a: T, b: T) => number;
  search?: { label: string; in: (row: T) => (string | null | undefined)[] };
}

export function List<T>({ query, empty, columns = [], children, keyOf = idOf, sort, search }: Props<T>): ReactNode {
  const [count, setCount] = useState(PAGE_SIZE);
  const [sought, setSought] = useState("");
  const all = query.data?.filter((row) => !search || found(sought, ...search.in(row))) ?? [];
  const rows = (sort ? all.sort(sort) : all).slice(0, count);
  useSettleOn(query.data?.map(keyOf).join());

  function showMore(): void {
    if (all.length <= count) query.more?.();
    setCount(count + PAGE_SIZE);
  }

  function draw(): ReactNode {
    if (rows.length === 0) return sought ? <Empty icon={SearchX} title="Nothing matches" /> : empty;
    return children ? children(rows) : <Table rows={rows} keyOf={keyOf} columns={columns} />;
  }

  return (
    <>
      {search && (
        <div className="row">
          <SearchBox label={search.label} value={sought} onChange={setSought} />
        </div>
      )}
      <Loaded query={query}>{draw}</Loaded>
      {(all.length > count || query.more) && (
        <div className="more">
          <Button onClick={showMore}>Show more</Button>
        </div>
      )}
    </>
  );
}

/** What has been decided, under what is still waiting. It shows nothing until there is some. */
export function History<T extends { status: string }>({ query, ...list }: Props<T>): ReactNode {
  const data = query.data?.filter(({ status }) => status !== "pending") ?? [];
  if (data.length === 0 && !query.more) return null;
  return (
    <div className="stack tight">
      <h2>Earlier</h2>
      <List query={{ data, more: query.more }} {...list} />
    </div>
  );
}
