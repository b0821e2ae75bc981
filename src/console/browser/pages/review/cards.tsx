// Decisions that are shown as the very cards that a chat gets.
import { Lightbulb, MessageCircleQuestion } from "lucide-react";
import { type ComponentProps, type ReactNode, useState } from "react";
import type { Proposal } from "../../../../api/records.ts";
import type { WaitingCard } from "../../../waiting.ts";
import { write } from "../../data/api.ts";
import { LIVE_MS, useGet, usePaged } from "../../data/query.ts";
import { Button } from "../../ui/button.tsx";
import { CardBody } from "../../ui/card.tsx";
import { TextField } from "../../ui/fields.tsx";
import { FormDialog } from "../../ui/form.tsx";
import { History, List } from "../../ui/list.tsx";
import { Badge, Time } from "../../ui/marks.tsx";
import { Name } from "../../ui/names.tsx";
import { Page, Panel } from "../../ui/page.tsx";
import { Empty } from "../../ui/states.tsx";
import { RowTitle } from "../../ui/table.tsx";

export const Questions = (): ReactNode => (
  <Page>
    <Cards tab="questions">
      <Empty icon={MessageCircleQuestion} title="No questions are waiting">
        An agent's question waits here, as does one of Deputy's own, such as whether to raise a limit.
      </Empty>
    </Cards>
  </Page>
);

export const Proposals = (): ReactNode => (
  <Page>
    <Cards tab="proposals">
      <Empty icon={Lightbulb} title="No proposals are waiting">
        When a rule stands in someone's way, they can propose a change. Accepting gives just that, to just them.
      </Empty>
    </Cards>
    <History
      query={usePaged<Proposal>("/proposals", "proposals")}
      columns={[
        { title: "Proposal", cell: ({ tool, reason }) => <RowTitle title={tool ?? "A change"} note={reason} /> },
        { title: "From", cell: ({ person, agent }) => <Name of={[person, `agent:${agent}`]} between=" → " /> },
        { title: "Outcome", cell: ({ status }) => <Badge word={status} /> },
        { title: "By", cell: ({ decider }) => decider && <Name of={decider} /> },
        { title: "Asked", look: "end", cell: ({ createdAt }) => <Time at={createdAt} /> },
      ]}
    />
  </Page>
);

const Cards = ({ tab, children }: { tab: string; children: ReactNode }): ReactNode => (
  <List query={useGet<WaitingCard[]>(`/console/cards?tab=${tab}`, LIVE_MS)} empty={children}>
    {(rows) =>
      rows.map(({ id, card: { title, ...card }, choices, createdAt }) => (
        <Panel key={id} pending title={title} lead={<Time at={createdAt} />}>
          <CardBody card={card} />
          <div className="row wrap buttons">
            {choices.map((choice) => (
              <Choice key={choice.action} {...choice} />
            ))}
          </div>
        </Panel>
      ))
    }
  </List>
);

export function Choice({ label, action, style, takesWords }: WaitingCard["choices"][number]): ReactNode {
  const choose = async (words?: string): Promise<string> =>
    (await write<{ outcome: string }>("POST", "/console/choices", { action, words })).outcome;
  const asking = <AskFor title={label} verb="Send" label="Your answer" required save={choose} />;
  return (
    <Button look={style} {...(takesWords ? { opens: asking } : { action: () => choose() })}>
      <bdi>{label}</bdi>
    </Button>
  );
}

interface Asking extends Pick<ComponentProps<typeof TextField>, "label" | "hint" | "required"> {
  title: string;
  verb: string;
  save: (words?: string) => Promise<string>;
}

/** The words that go with a choice. */
export function AskFor({ title, verb, save, ...field }: Asking): ReactNode {
  const [words, setWords] = useState("");
  return (
    <FormDialog title={title} verb={verb} save={() => save(words.trim() || undefined)}>
      <TextField {...field} maxLength={2000} value={words} onChange={setWords} />
    </FormDialog>
  );
}
