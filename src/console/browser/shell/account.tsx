import { Keyboard, LogOut } from "lucide-react";
import type { ReactNode } from "react";
import { request } from "../data/api.ts";
import { useMe } from "../data/team.ts";
import { forgetUnsent } from "../pages/chat/unsent.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Check, SelectField } from "../ui/fields.tsx";
import { Avatar } from "../ui/marks.tsx";
import { KEYS, useAccountOpen } from "./keys.ts";
import { prefer, usePreferences } from "./preferences.ts";
import { restart } from "./sign-in.tsx";

const THEMES = [
  ["", "Same as this device"],
  ["light", "Light"],
  ["dark", "Dark"],
] as const;

const signOut = (everywhere: boolean): Promise<void> =>
  request("POST", "/console/sign-out", { everywhere }).then(forgetUnsent).then(restart);

export function Account(): ReactNode {
  const { name } = useMe();
  return (
    <footer className="row">
      <a className="work-item me grow" href="#/me">
        <Avatar name={name} />
        <span className="grow">
          <span className="clipped" dir="auto">
            {name}
          </span>
          <small>
            My area <kbd>M</kbd>
          </small>
        </span>
      </a>
      <Button
        icon={Keyboard}
        label="Keys, theme and sign-out"
        look="quiet"
        onClick={() => useAccountOpen.setState(true)}
      />
      {useAccountOpen() && <Preferences />}
    </footer>
  );
}

function Preferences(): ReactNode {
  const { theme, keys } = usePreferences();
  return (
    <Dialog title="This browser" onClose={() => useAccountOpen.setState(false)}>
      <div className="stack">
        <SelectField label="Theme" value={theme} onChange={(next) => prefer("theme", next)} options={THEMES} />
        <Check
          label="One-key shortcuts"
          hint="They never act while you type."
          value={keys === "on"}
          onChange={(on) => prefer("keys", on ? "on" : "off")}
        />
        <ul className="items">
          {KEYS.map(({ key, does }) => (
            <li key={key} className="row">
              <span className="grow">{does}</span>
              <kbd>{key.toUpperCase()}</kbd>
            </li>
          ))}
        </ul>
        <footer className="row wrap end">
          <Button action={() => signOut(true)}>Sign out everywhere</Button>
          <Button icon={LogOut} action={() => signOut(false)}>
            Sign out
          </Button>
        </footer>
      </div>
    </Dialog>
  );
}
