import { MessageSquare, SquarePen } from "lucide-react";
import { type ReactNode, useRef } from "react";
import { attempt } from "../../data/action.ts";
import { optionsOf, useMe, useMyAgents } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { Select } from "../../ui/fields.tsx";
import { Markdown } from "../../ui/markdown.tsx";
import { Avatar } from "../../ui/marks.tsx";
import { useTitle } from "../../ui/page.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import { Setup } from "../setup.tsx";
import { Composer } from "./composer.tsx";
import { useConversation } from "./conversation.ts";
import { Message } from "./message.tsx";
import { chatWith, say } from "./send.ts";

export function Chat(): ReactNode {
  useTitle("Chat");
  const me = useMe();
  const { messages, error, earlier, loadEarlier, writing, busy = false, agent: id = me.agent } = useConversation();
  const agents = useMyAgents().data;
  const agent = agents?.find((candidate) => candidate.id === id);
  const label = agent?.label ?? id ?? "";
  const scroller = useRef<HTMLDivElement>(null);
  const status = writing.findLast((answer) => answer.status)?.status;

  return (
    <div className="chat">
      <header className="row">
        <h1 className="unseen">Chat</h1>
        <Avatar agent name={label} />
        <Select
          label="Agent"
          value={id}
          options={optionsOf(agents)}
          onChange={(next) => void attempt(() => chatWith(next))}
        />
        <small className="grow clipped">
          <bdi>{agent?.domain}</bdi>
        </small>
        <Button icon={SquarePen} action={() => say("/new")}>
          New session
        </Button>
      </header>
      <div className="scroller" ref={scroller}>
        <div className="messages" role="log">
          <Setup />
          {earlier && (
            <div className="more">
              <Button action={loadEarlier}>Show earlier messages</Button>
            </div>
          )}
          {messages?.length === 0 && (
            <Empty
              icon={MessageSquare}
              title={`Talk to ${label}`}
              action={<Button action={() => say("/help")}>Show the commands</Button>}
            >
              This chat is private, and has the same tools, approvals and commands as on Telegram or Slack.
            </Empty>
          )}
          {messages?.map((message) => (
            <Message key={message.id} message={message} />
          ))}
          {writing.map(
            ({ runId, text }) =>
              text && (
                <article key={runId} className="message is-answer" aria-busy>
                  <Markdown text={text} />
                </article>
              ),
          )}
          {busy && (
            <p className="row muted">
              <span className="dot info running" />
              {status ?? "Working"}
            </p>
          )}
          <Loaded query={{ data: messages, error }} />
        </div>
      </div>
      <Composer to={label} working={busy} onSent={() => scroller.current?.scrollTo(0, 0)} />
    </div>
  );
}
