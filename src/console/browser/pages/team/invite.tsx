import { Send } from "lucide-react";
import { type ReactNode, useState } from "react";
import { write } from "../../data/api.ts";
import { Button } from "../../ui/button.tsx";
import { Dialog } from "../../ui/dialog.tsx";
import { exactTime } from "../../ui/format.ts";
import { Secret } from "../../ui/marks.tsx";
import { Notice } from "../../ui/states.tsx";

export function Invite(): ReactNode {
  const [invitation, setInvitation] = useState<{ expiresAt: string; links: Record<string, string> }>();
  const ways = Object.values(invitation?.links ?? {});
  return (
    <>
      <Button
        icon={Send}
        look="primary"
        action={() => write<typeof invitation>("POST", "/invitations").then(setInvitation)}
      >
        Invite
      </Button>
      {invitation && (
        <Dialog title="Invite a member" onClose={() => setInvitation(undefined)}>
          <div className="stack">
            {ways.length > 0 ? (
              <p>Send this to your colleague. It works once, until {exactTime(invitation.expiresAt)}.</p>
            ) : (
              <Notice tone="warn">
                People join through Telegram or Slack, and neither is set up. Run <code>deputy init</code>.
              </Notice>
            )}
            {ways.map((way) => (
              <Secret key={way} text={way} />
            ))}
          </div>
        </Dialog>
      )}
    </>
  );
}
