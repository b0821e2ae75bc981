import type { ComponentChildren, VNode } from "preact";

export interface Column<T> {
  title: string;
  cell: (row: T) => ComponentChildren;
  /** `end` aligns numbers and buttons. `narrow` takes no more room than it needs. */
  look?: "end" | "narrow";
}

/** On a phone each row becomes a block, with the columns' titles beside their cells. */
export function Table<T>(props: { rows: T[]; keyOf: (row: T) => string; columns: (Column<T> | false)[] }): VNode {
  const columns = props.columns.filter((column) => column !== false);
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {columns.map(({ title, look }) => (
              <th key={title} scope="col" class={look}>
                {title || <span class="unseen">Actions</span>}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {props.rows.map((row) => (
            <tr key={props.keyOf(row)}>
              {columns.map(({ title, cell, look }) => (
                <td key={title} class={look} data-title={title}>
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

export const byId = ({ id }: { id: string }): string => id;

/** A row's first cell. With `href` or `onClick`, the whole row opens it. */
export function RowTitle(props: {
  title: string;
  note?: ComponentChildren;
  lead?: VNode;
  href?: string;
  onClick?: () => void;
}): VNode {
  const { note, lead, href, onClick } = props;
  const title = <bdi>{props.title}</bdi>;
  return (
    <div class="row">
      {lead}
      <div class="grow">
        {href && (
          <a class="row-link" href={href}>
            {title}
          </a>
        )}
        {onClick && (
          <button type="button" class="row-link" onClick={onClick}>
            {title}
          </button>
        )}
        {!href && !onClick && <strong>{title}</strong>}
        {note && (
          <small>
            <bdi>{note}</bdi>
          </small>
        )}
      </div>
    </div>
  );
}
