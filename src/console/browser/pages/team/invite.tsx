import { Send } from "lucide-react";
import type { ReactNode } from "react";
import { write } from "../../data/api.ts";
import { Button } from "../../ui/button.tsx";
import { exactTime } from "../../ui/format.ts";
import { showSecrets } from "../../ui/marks.tsx";

async function invite(): Promise<void> {
  const { links, expiresAt } = await write<{ expiresAt: string; links: object }>("POST", "/invitations");
  const ways = Object.values(links);
  if (ways.length === 0)
    throw new Error("People join through Telegram or Slack, and neither is set up. Run deputy init.");
  showSecrets("Invite a member", ways, `Send this to your colleague. It works once, until ${exactTime(expiresAt)}.`);
}

export const Invite = (): ReactNode => (
  <Button icon={Send} look="primary" action={invite}>
    Invite
  </Button>
);
