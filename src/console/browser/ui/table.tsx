import type { ReactNode } from "react";
import { show } from "./dialog.tsx";

export interface Column<T> {
  title: string;
  cell: (row: T) => ReactNode;
  /** `end` aligns numbers and buttons. `narrow` takes no more room than it needs. */
  look?: "end" | "narrow";
}

export const idOf = (row: unknown): string => String(row instanceof Object && "id" in row && row.id);

/** On a phone each row becomes a block, with the columns' titles beside their cells. */
export function Table<T>(props: { rows: T[]; keyOf?: (row: T) => string; columns: (Column<T> | false)[] }): ReactNode {
  const { rows, keyOf = idOf } = props;
  const columns = props.columns.filter((column) => column !== false);
  return (
    <div className="table">
      <table>
        <thead>
          <tr>
            {columns.map(({ title, look }) => (
              <th key={title} scope="col" className={look}>
                {title || <span className="unseen">Actions</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map(({ title, cell, look }) => (
                <td key={title} className={look} data-title={title}>
                  <div>{cell(row)}</div>
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** A row's first cell. With `href` or a dialog that it `opens`, the whole row can be pressed. */
export function RowTitle(props: {
  title: string;
  note?: ReactNode;
  lead?: ReactNode;
  href?: string;
  opens?: ReactNode;
}): ReactNode {
  const { note, lead, href, opens } = props;
  const title = <bdi>{props.title}</bdi>;
  return (
    <div className="row">
      {lead}
      <div className="grow">
        {href && (
          <a className="row-link" href={href}>
            {title}
          </a>
        )}
        {opens && (
          <button type="button" className="row-link" onClick={() => show(opens)}>
            {title}
          </button>
        )}
        {!href && !opens && <strong>{title}</strong>}
        {note && (
          <small>
            <bdi>{note}</bdi>
          </small>
        )}
      </div>
    </div>
  );
}
