import type { ReactNode } from "react";
import type { Company } from "../../../../company/company.ts";
import { EditorPage } from "../../ui/editor.tsx";
import { LinesField, TextField, TimeZoneField } from "../../ui/fields.tsx";
import { Page, Panel } from "../../ui/page.tsx";

export const CompanyPage = (): ReactNode => (
  <Page>
    <EditorPage<Company> path="/company">
      {({ bind }) => (
        <Panel title="What every agent is told" lead="It goes into each prompt, so short is better.">
          <TextField label="Name" {...bind("name")} />
          <TextField label="Vision" rows={2} placeholder="Where the company is going" {...bind("vision")} />
          <TextField label="Mission" rows={2} placeholder="What it does, and for whom" {...bind("mission")} />
          <TimeZoneField placeholder="Each person is asked" {...bind("timezone")} />
          <div className="columns">
            <LinesField label="Values" rows={5} {...bind("values")} />
            <LinesField label="Goals" rows={5} {...bind("goals")} />
          </div>
        </Panel>
      )}
    </EditorPage>
  </Page>
);
