import type { ReactNode } from "react";
import { addressAt, KNOWN_SERVICES } from "../../../../connections/known-services.ts";
import type { ConnectionRecord } from "../../../../connections/schemas.ts";
import { printJson } from "../../../../text/json.ts";
import type { Editor } from "../../data/editor.ts";
import { isEmpty } from "../../data/patch.ts";
import { go } from "../../data/route.ts";
import { EditorDialog } from "../../ui/editor.tsx";
import { Check, LinesField, OptionalField, ParsedField, SelectField, TextField } from "../../ui/fields.tsx";
import { type Notation, OPTIONAL_LINES, pairs } from "../../ui/notations.ts";

const KINDS = [
  ["url", "MCP server at a URL"],
  ["command", "MCP server as a program"],
  ["openapi", "REST API with OpenAPI"],
] as const;

const LOGINS = [
  ["shared", "One account for everyone"],
  ["personal", "Each person's own account"],
] as const;

type Effect = ConnectionRecord["tools"][number]["effect"];

const SERVICES = KNOWN_SERVICES.map(({ id, name, tried }) => [id, tried ? name : `${name} (untried)`] as const);
const SECRET = { code: true, rows: 2, hint: "One on each line. They are stored encrypted, and never shown again." };
const DOCUMENT: Notation<Fields["openapi"]> = {
  print: (document) => printJson(document),
  parse: (text) => text.trim(),
};

/** The form holds the fields of every kind of connection, so that trying another kind loses nothing. */
type Fields = ConnectionRecord & { kind: (typeof KINDS)[number][0]; service?: string };

const toFields = (record: ConnectionRecord): Fields => ({
  ...record,
  tools: [],
  kind: KINDS.find(([name]) => record[name])?.[0] ?? "url",
});

function toRecord(fields: Fields): object {
  const { id, kind, login, effects, timeoutSeconds, trustAnnotations, args, cwd, env, headers, tokenHeader } = fields;
  const oauth = isEmpty(fields.oauth ?? {}) ? undefined : fields.oauth;
  const ofKind = {
    url: { headers, tokenHeader, oauth, trustAnnotations },
    command: { args, cwd, env, trustAnnotations },
    openapi: { headers, tokenHeader, oauth, baseUrl: fields.baseUrl },
  };
  return { id, login, effects, timeoutSeconds, [kind]: fields[kind], ...ofKind[kind] };
}

export const ConnectionEditor = ({ id }: { id?: string }): ReactNode => (
  <EditorDialog<Fields>
    title={id ? `Edit ${id}` : "Connect"}
    verb="Connect"
    path="/connections"
    blank={{ kind: "url" }}
    onSaved={(saved) => go(`/connections/${saved.id}`)}
    {...{ id, toFields, toRecord }}
  >
    {ConnectionFields}
  </EditorDialog>
);

function fieldsOf(service: string): Partial<Fields> {
  const known = KNOWN_SERVICES.find(({ id }) => id === service);
  if (!known) return { service };
  const { id, kind, tokenHeader, origin = `https://${id}.example.com` } = known;
  return { service, id, kind, tokenHeader, [kind]: addressAt(known, origin), login: "personal" };
}

function ConnectionFields({ bind, value, set, isNew, base }: Editor<Fields>): ReactNode {
  const { kind, service } = value;
  const { needsClient, tokenHeader = base.record.tokenHeader } = KNOWN_SERVICES.find(({ id }) => id === service) ?? {};
  return (
    <>
      {isNew && (
        <SelectField
          label="Service"
          none="Another"
          options={SERVICES}
          value={service}
          onChange={(id) => set(fieldsOf(id))}
        />
      )}
      <div className="columns">
        <TextField label="Id" code required placeholder="gitlab" disabled={!isNew} {...bind("id")} />
        <SelectField label="Kind" options={KINDS} {...bind("kind")} />
      </div>
      {kind === "url" && (
        <OptionalField label="URL" code required placeholder="https://example.com/mcp" {...bind("url")} />
      )}
      {kind === "openapi" && (
        <>
          <ParsedField
            as={DOCUMENT}
            label="OpenAPI document"
            hint="Its URL, or its text."
            code
            required
            rows={3}
            {...bind("openapi")}
          />
          <OptionalField label="Base URL" code placeholder="The document's first server" {...bind("baseUrl")} />
        </>
      )}
      {kind === "command" ? (
        <>
          <OptionalField label="Command" code required hint="It runs on Deputy's own machine." {...bind("command")} />
          <LinesField label="Arguments" code rows={2} {...bind("args")} />
          <ParsedField as={pairs("=")} label="Environment" placeholder="API_TOKEN=…" {...SECRET} {...bind("env")} />
        </>
      ) : (
        <ParsedField as={pairs(": ")} label="Headers" placeholder="X-Key: …" {...SECRET} {...bind("headers")} />
      )}
      <SelectField
        label="Login"
        options={LOGINS}
        hint={kind === "command" && "Give {token} as the value of each variable that a person supplies."}
        {...bind("login")}
      />
      {kind !== "command" && (
        <details open={Boolean(needsClient || tokenHeader || base.record.oauth?.clientId)}>
          <summary>OAuth client and pasted tokens</summary>
          <div className="columns">
            <OptionalField label="Client id" code placeholder="Deputy registers itself" {...bind("oauth.clientId")} />
            <OptionalField label="Client secret" code {...bind("oauth.clientSecret")} />
            <ParsedField
              as={OPTIONAL_LINES}
              label="Scopes"
              code
              rows={2}
              placeholder="One on each line"
              {...bind("oauth.scopes")}
            />
            <OptionalField label="Token header" code placeholder="X-Key: {token}" {...bind("tokenHeader")} />
          </div>
        </details>
      )}
      <ParsedField
        as={pairs<Effect>("=")}
        label="Effects"
        code
        rows={2}
        hint="On each line, such as gitlab_get_*=read. Or write, or irreversible."
        {...bind("effects")}
      />
      {kind !== "openapi" && (
        <Check label="Believe the server when it says that a tool is safe" {...bind("trustAnnotations")} />
      )}
    </>
  );
}
