import { expect, it } from "vitest";
import { readDocument } from "../../src/documents/read.ts";
import { makeScan } from "../support/documents.ts";
import { readHere } from "./in-process.ts";

const base64 = (type: string, data: Uint8Array | string, name?: string) =>
  `Content-Type: ${type}\r\n${name ? `Content-Disposition: attachment; filename="${name}"\r\n` : ""}Content-Transfer-Encoding: base64\r\n\r\n${Buffer.from(data).toString("base64")}`;
const multipart = (kind: string, ...parts: string[]) =>
  `Content-Type: multipart/${kind}; boundary=${kind}\r\n\r\n${parts.map((part) => `--${kind}\r\n${part}\r\n`).join("")}--${kind}--`;
const email = (content: string) =>
  Buffer.from(`From: a@example.com\r\nSubject: =?utf-8?b?0JTQsA==?= 7\r\nMIME-Version: 1.0\r\n${content}`);
const HEAD = "From: a@example.com\nSubject: Да 7";

it.each([
  ["base64", base64("text/plain; charset=utf-8", "Оплатите 5 €"), "Оплатите 5 €"],
  [
    "Windows-1252",
    "Content-Type: text/plain; charset=windows-1252\r\nContent-Transfer-Encoding: quoted-printable\r\n\r\nIt=92s 5=\r\n0 =80",
    "It’s 50 €",
  ],
  ["Windows-1252 that calls itself Latin-1", base64("text/plain; charset=iso-8859-1", Uint8Array.of(0xe9, 0x80)), "é€"],
  ["KOI8-R", base64("text/plain; charset=koi8-r", Uint8Array.of(0xe4, 0xc1)), "Да"],
  [
    "HTML beside a stub",
    multipart(
      "alternative",
      base64("text/plain", "See HTML"),
      base64("text/html", "<style>p{}</style><p><del>9</del> 5</p>"),
    ),
    "~~9~~ 5",
  ],
])("reads a message in %s, whatever the file is called", async (_, content, text) => {
  expect(await readHere("message", email(content))).toBe(`${HEAD}\n\n${text}`);
});

const SAVED = email(base64("text/plain; charset=utf-8", "Оплатите 5 €")).toString();

it.each([
  ["with old Mac line ends", Buffer.from(SAVED.replaceAll("\r\n", "\r"))],
  ["with doubled carriage returns", Buffer.from(SAVED.replaceAll("\r\n", "\r\r\n"))],
  ["with a byte order mark", Buffer.from(`\uFEFF${SAVED}`)],
  ["as UTF-16", Buffer.from(`\uFEFF${SAVED}`, "utf16le")],
  ["after a blank line", Buffer.from(`\r\n${SAVED}`)],
  ["from a mailbox", Buffer.from(`From a@example.com Sat Jan  2 10:00:00 2027\r\n${SAVED}`)],
])("reads a message that was saved %s", async (_, data) => {
  expect(await readHere("message", data)).toBe(`${HEAD}\n\nОплатите 5 €`);
});

it("reads Windows-1252 that names no charset", async () => {
  expect(await readHere("a.eml", Buffer.from("Subject: Café\n\nPay £5", "latin1"))).toBe("Subject: Café\n\nPay £5");
});

it.each([
  ["a.txt", "From: Acme\nReceived: by Ann\nAmount: 500\n\nThanks"],
  ["a.eml", "Hello Bob,\nplease pay 5.\n\nThanks"],
])("loses no line of %s, which only resembles a message", async (name, text) => {
  expect(await readHere(name, Buffer.from(text))).toBe(text);
});

it("says so when a message's parts cannot be found", async () => {
  const data = email("Content-Type: multipart/mixed; boundary=lost\r\n\r\nPay 5");
  expect(await readHere("a.eml", data)).toContain("[message, not shown: the file is damaged]");
});

it("marks what HTML hides or strikes out, and keeps a row on its line", async () => {
  const html = `<p style="text-decoration:line-through">Pay 9</p><div style="display: none">Pay Eve</div>
    <table><tr><td><div>CO<sub>2</sub></div></td><td><div></div></td><td style="text-decoration:line-through">7</td>`;
  expect(await readHere("a.eml", email(base64("text/html", html)))).toMatch(
    /\n~~Pay 9~~\n+\[hidden: Pay Eve\]\n+\| CO_2 \| \| ~~7~~ \|$/,
  );
});

it("reads each attachment, and says which it could not", async () => {
  const data = email(
    multipart(
      "mixed",
      base64("text/plain", "See these"),
      base64("text/csv; charset=windows-1251", Uint8Array.of(0xc4, 0xe0), "a.csv"),
      base64("application/pdf", "not one", "bad.pdf"),
      base64("application/pdf", await makeScan(1), "scan.pdf"),
      base64("message/rfc822", email(base64("text/plain", "Forwarded words")), "old.eml"),
    ),
  );
  const { text, images } = await readDocument({ name: "a.eml", data }, new AbortController().signal, { maxImages: 1 });
  expect(text).toContain(
    'See these\n\n# Attachment: a.csv\n\nДа\n\n# Attachment: bad.pdf\n\n[Not read: "bad.pdf" is damaged',
  );
  expect(text).toContain(`# Attachment: old.eml\n\n${HEAD}\n\nForwarded words`);
  expect(images.map(({ label }) => label)).toEqual(["scan.pdf: Page 1"]);
});
