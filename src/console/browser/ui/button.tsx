import type { LucideIcon } from "lucide-preact";
import type { ComponentChildren, VNode } from "preact";
import { useAction, type Work } from "../data/action.ts";
import { confirmed } from "./dialog.tsx";

interface Props {
  children?: ComponentChildren;
  icon?: LucideIcon;
  /** Names a button that shows only its icon. */
  label?: string;
  look?: "primary" | "danger" | "quiet";
  disabled?: boolean;
  href?: string;
  onClick?: () => void;
  /** The button is busy until this ends, and says how it went. */
  action?: Work;
  /** A question to ask before the action. */
  confirm?: string;
}

export function Button({ children, icon: Icon, label, look, disabled, href, onClick, action, confirm }: Props): VNode {
  const { busy, run } = useAction();
  const shared = { class: `button ${look ?? ""} ${children ? "" : "square"}`, title: label, "aria-label": label };
  const content = [Icon && <Icon key="icon" />, children];

  function click(): void {
    onClick?.();
    if (action) run(async () => (!confirm || (await confirmed(confirm, children ?? "Remove")) ? action() : undefined));
  }

  return href ? (
    <a {...shared} href={href}>
      {content}
    </a>
  ) : (
    <button {...shared} type="button" disabled={disabled} aria-busy={busy} onClick={click}>
      {content}
    </button>
  );
}
