import { FileDown } from "lucide-react";
import { type ReactNode, useLayoutEffect } from "react";
import type { ChatMessage } from "../../../../channels/terminal/wire.ts";
import { apiUrl } from "../../data/api.ts";
import { settle } from "../../data/gesture.ts";
import { Button } from "../../ui/button.tsx";
import { CardBody } from "../../ui/card.tsx";
import { exactTime } from "../../ui/format.ts";
import { Markdown } from "../../ui/markdown.tsx";
import { CHAT, tap } from "./send.ts";

function Attached({ id, name, mediaType }: { id: string; name: string; mediaType: string }): ReactNode {
  const url = apiUrl(`${CHAT}/files/${id}`);
  return (
    <a className="attached" href={url} download={name}>
      {/^image\/(png|jpeg|gif|webp)$/.test(mediaType) && <img src={url} alt="" />}
      <span className="row">
        <FileDown />
        <bdi>{name}</bdi>
      </span>
    </a>
  );
}

function Content({ id, content }: ChatMessage): ReactNode {
  switch (content.kind) {
    case "said":
      return (
        <>
          {content.file && <Attached id={id} {...content.file} />}
          <p className="prose" dir="auto">
            {content.text}
          </p>
        </>
      );
    case "answer":
      return <Markdown text={content.markdown} />;
    case "file":
      return (
        <>
          <Attached id={id} {...content} />
          <small dir="auto">{content.caption}</small>
        </>
      );
    case "card":
      return (
        <CardBody card={content.card}>
          {content.card.buttons?.[0] && (
            <div className="row wrap buttons">
              {content.card.buttons.flat().map(({ label, action, style }) => (
                <Button key={action} look={style} action={() => tap(id, action)}>
                  <bdi>{label}</bdi>
                </Button>
              ))}
            </div>
          )}
        </CardBody>
      );
  }
}

export function Message({ message }: { message: ChatMessage }): ReactNode {
  const { content, at } = message;
  // A new card pushes the one before it up, and its buttons take the place of that one's.
  useLayoutEffect(() => {
    if (content.kind === "card" && content.card.buttons) settle();
  }, []);
  return (
    <article className={`message is-${content.kind}`} title={exactTime(at)}>
      <Content {...message} />
    </article>
  );
}
