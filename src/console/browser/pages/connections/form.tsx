import type { ReactNode } from "react";
import { addressAt, KNOWN_SERVICES } from "../../../../connections/known-services.ts";
import type { ConnectionRecord } from "../../../../connections/schemas.ts";
import { write } from "../../data/api.ts";
import { useDraft } from "../../data/draft.ts";
import { go } from "../../data/route.ts";
import { Check, filled, LinesField, SelectField, TextField } from "../../ui/fields.tsx";
import { FormDialog } from "../../ui/form.tsx";

const KINDS = [
  ["url", "MCP server at a URL"],
  ["command", "MCP server as a program"],
  ["openapi", "REST API with OpenAPI"],
] as const;

const LOGINS = [
  ["shared", "One account for everyone"],
  ["personal", "Each person's own account"],
] as const;

const SERVICES = [
  ["", "Another"],
  ...KNOWN_SERVICES.map(({ id, name, tried }) => [id, tried ? name : `${name} (untried)`] as const),
] as const;

const toLines = (table: Record<string, string> = {}, separator: string): string[] =>
  Object.entries(table).map((pair) => pair.join(separator));

function toTable(label: string, lines: string[], separator: string): Record<string, string> {
  const pairs = filled(lines).map((line, index) => {
    const at = line.indexOf(separator);
    if (at < 1) throw new Error(`${label}: line ${index + 1} needs a name, then "${separator}", then a value.`);
    return [line.slice(0, at).trim(), line.slice(at + 1).trim()];
  });
  return Object.fromEntries(pairs);
}

export function ConnectionForm({
  connection,
  onClose,
}: {
  connection?: ConnectionRecord;
  onClose: () => void;
}): ReactNode {
  const {
    id = "",
    url = "",
    command = "",
    args = [],
    openapi = "",
    baseUrl = "",
    trustAnnotations = false,
    login = "shared",
    oauth,
    tokenHeader = "",
  } = connection ?? {};
  const draft = useDraft({
    service: "",
    id,
    url,
    command,
    args,
    baseUrl,
    trustAnnotations,
    login,
    tokenHeader,
    clientId: oauth?.clientId ?? "",
    clientSecret: oauth?.clientSecret ?? "",
    scopes: oauth?.scopes?.join(" ") ?? "",
    kind: KINDS.find(([name]) => connection?.[name])?.[0] ?? "url",
    openapi: typeof openapi === "string" ? openapi : JSON.stringify(openapi, null, 2),
    headers: toLines(connection?.headers, ": "),
    env: toLines(connection?.env, "="),
    effects: toLines(connection?.effects, "="),
  });
  const { value } = draft;
  const { kind } = value;

  const service = KNOWN_SERVICES.find((each) => each.id === value.service);

  function chooseService(chosen: string): void {
    const known = KNOWN_SERVICES.find((each) => each.id === chosen);
    draft.set({
      service: chosen,
      ...(known && {
        id: known.id,
        kind: known.kind,
        [known.kind]: addressAt(known, known.origin ?? `https://${known.id}.example.com`),
        login: "personal",
        tokenHeader: known.tokenHeader ?? "",
      }),
    });
  }

  async function save(): Promise<string> {
    const scopes = filled(value.scopes.split(" "));
    const client = {
      clientId: value.clientId || undefined,
      clientSecret: value.clientSecret || undefined,
      scopes: scopes.length > 0 ? scopes : undefined,
    };
    const record = {
      login: value.login,
      id: value.id,
      [kind]: value[kind].trim(),
      effects: toTable("Effects", value.effects, "="),
      timeoutSeconds: connection?.timeoutSeconds,
      ...(kind === "openapi" ? { baseUrl: value.baseUrl || undefined } : { trustAnnotations: value.trustAnnotations }),
      ...(kind === "command"
        ? {
            args: draft.changes.args ? filled(value.args) : args,
            cwd: connection?.cwd,
            env: toTable("Environment", value.env, "="),
          }
        : {
            headers: toTable("Headers", value.headers, ":"),
            tokenHeader: value.tokenHeader || undefined,
            oauth: oauth || Object.values(client).some(Boolean) ? { ...oauth, ...client } : undefined,
          }),
    };
    await (connection ? write("POST", "/connections", record) : write("POST", "/connections", record));
    go(`/connections/${value.id}`);
    return "Connected.";
  }

  const secret = { code: true, rows: 2, hint: "One on each line. They are stored encrypted, and never shown again." };
  return (
    <FormDialog
      title={connection ? `Edit ${id}` : "Connect"}
      verb={connection ? "Save" : "Connect"}
      {...{ draft, save, onClose }}
    >
      {!connection && <SelectField label="Service" options={SERVICES} value={value.service} onChange={chooseService} />}
      <div className="columns">
        <TextField label="Id" code required placeholder="gitlab" disabled={Boolean(connection)} {...draft.bind("id")} />
        <SelectField label="Kind" options={KINDS} {...draft.bind("kind")} />
      </div>
      {kind === "url" && (
        <TextField label="URL" code required placeholder="https://mcp.example.com/mcp" {...draft.bind("url")} />
      )}
      {kind === "openapi" && (
        <>
          <TextField
            label="OpenAPI document"
            hint="Its URL, or the document itself."
            code
            required
            rows={3}
            {...draft.bind("openapi")}
          />
          <TextField label="Base URL" code placeholder="The document's first server" {...draft.bind("baseUrl")} />
        </>
      )}
      {kind === "command" ? (
        <>
          <TextField label="Command" code required hint="It runs on Deputy's own machine." {...draft.bind("command")} />
          <LinesField label="Arguments" code rows={2} {...draft.bind("args")} />
          <LinesField label="Environment" placeholder="API_TOKEN=…" {...secret} {...draft.bind("env")} />
        </>
      ) : (
        <LinesField label="Headers" placeholder="Authorization: Bearer …" {...secret} {...draft.bind("headers")} />
      )}
      <SelectField
        label="Login"
        options={LOGINS}
        hint={kind === "command" && "Give {token} as the value of each variable that a person supplies."}
        {...draft.bind("login")}
      />
      {kind !== "command" && (
        <details open={Boolean(oauth?.clientId || tokenHeader || service?.needsClient)}>
          <summary>OAuth client and pasted tokens</summary>
          <div className="stack">
            <div className="columns">
              <TextField label="Client id" code placeholder="Deputy registers itself" {...draft.bind("clientId")} />
              <TextField label="Client secret" code {...draft.bind("clientSecret")} />
            </div>
            <TextField label="Scopes" code placeholder="Those that the service names" {...draft.bind("scopes")} />
            <TextField
              label="Token header"
              code
              placeholder="Authorization: Bearer {token}"
              {...draft.bind("tokenHeader")}
            />
          </div>
        </details>
      )}
      <LinesField
        label="Effects"
        code
        rows={2}
        placeholder={`${value.id || "gitlab"}_get_*=read`}
        hint="A name or glob on each line, with read, write or irreversible."
        {...draft.bind("effects")}
      />
      {kind !== "openapi" && (
        <Check
          label="Trust the server's annotations"
          hint="Believe it when it says that a tool is safe."
          {...draft.bind("trustAnnotations")}
        />
      )}
    </FormDialog>
  );
}
