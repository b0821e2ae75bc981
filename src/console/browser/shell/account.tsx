import { Keyboard, LogOut } from "lucide-preact";
import type { VNode } from "preact";
import { request } from "../data/api.ts";
import { useMe } from "../data/team.ts";
import { Button } from "../ui/button.tsx";
import { Dialog } from "../ui/dialog.tsx";
import { Check, SelectField } from "../ui/fields.tsx";
import { Avatar } from "../ui/marks.tsx";
import { accountOpen, KEYS, keysOn, turnKeys } from "./keys.ts";
import { restart } from "./sign-in.tsx";
import { chooseTheme, theme } from "./theme.ts";

const THEMES = [
  ["", "Same as this device"],
  ["light", "Light"],
  ["dark", "Dark"],
] as const;

const signOut = (everywhere: boolean): Promise<void> =>
  request("POST", "/console/sign-out", { everywhere }).then(restart);

export function Account(): VNode {
  const { name } = useMe();
  return (
    <footer class="row">
      <a class="work-item me grow" href="#/me">
        <Avatar name={name} />
        <span class="grow">
          <span class="clipped" dir="auto">
            {name}
          </span>
          <small>
            My area <kbd>M</kbd>
          </small>
        </span>
      </a>
      <Button icon={Keyboard} label="Keys, theme and sign-out" look="quiet" onClick={() => accountOpen.set(true)} />
      {accountOpen.use() && <Preferences />}
    </footer>
  );
}

function Preferences(): VNode {
  return (
    <Dialog title="This browser" onClose={() => accountOpen.set(false)}>
      <div class="stack">
        <SelectField label="Theme" value={theme.use()} onChange={chooseTheme} options={THEMES} />
        <Check
          label="One-key shortcuts"
          hint="They never act while you type."
          value={keysOn.use()}
          onChange={turnKeys}
        />
        <ul class="items">
          {KEYS.map(({ key, does }) => (
            <li key={key} class="row">
              <span class="grow">{does}</span>
              <kbd>{key.toUpperCase()}</kbd>
            </li>
          ))}
        </ul>
        <footer class="row wrap end">
          <Button action={() => signOut(true)}>Sign out everywhere</Button>
          <Button icon={LogOut} action={() => signOut(false)}>
            Sign out
          </Button>
        </footer>
      </div>
    </Dialog>
  );
}
