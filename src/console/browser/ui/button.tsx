import { type LucideIcon, Plus } from "lucide-react";
import type { ReactNode } from "react";
import { useAction, type Work } from "../data/action.ts";
import { settle, useSettling } from "../data/gesture.ts";
import { confirmed, show } from "./dialog.tsx";

interface Props {
  children?: ReactNode;
  icon?: LucideIcon;
  /** Names a button that shows only its icon. */
  label?: string;
  look?: "primary" | "danger" | "quiet";
  disabled?: boolean;
  href?: string;
  onClick?: () => void;
  /** A dialog. */
  opens?: ReactNode;
  /** The button is busy until this ends, and says how it went. */
  action?: Work;
  /** A question to ask before the action. */
  confirm?: string;
}

export function Button({
  children,
  icon: Icon,
  label,
  look,
  disabled,
  href,
  onClick,
  opens,
  action,
  confirm,
}: Props): ReactNode {
  const { busy, run } = useAction();
  const settling = useSettling((on) => on && action !== undefined);
  const shared = { className: `button ${look ?? ""} ${children ? "" : "square"}`, title: label, "aria-label": label };
  const content = [Icon && <Icon key="icon" />, children];

  function click(): void {
    if (settling) return;
    onClick?.();
    if (opens) show(opens);
    if (!action) return;
    settle();
    run(async () =>
      !confirm || (await confirmed(confirm, children ?? "Remove")) ? action().finally(settle) : undefined,
    );
  }

  return href ? (
    <a {...shared} href={href}>
      {content}
    </a>
  ) : (
    <button {...shared} type="button" disabled={disabled} aria-disabled={settling} aria-busy={busy} onClick={click}>
      {content}
    </button>
  );
}

export const NewButton = ({ label, opens }: { label: string; opens: ReactNode }): ReactNode => (
  <Button icon={Plus} look="primary" opens={opens}>
    {label}
  </Button>
);
