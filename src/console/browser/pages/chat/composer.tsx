import { ArrowUp, CircleStop, Paperclip, X } from "lucide-react";
import { type ReactNode, type RefObject, type SyntheticEvent, useLayoutEffect, useRef } from "react";
import { toast, useAction } from "../../data/action.ts";
import { useMe } from "../../data/team.ts";
import { Button } from "../../ui/button.tsx";
import { say } from "./send.ts";
import { resumeAs, setFiles, setText, useUnsent } from "./unsent.ts";

const MAX_FILES = 10;
const MAX_MIB = 10;

function attach(chosen: FileList | null): void {
  if (!chosen?.length) return;
  const files = [...useUnsent.getState().files, ...chosen];
  if (files.length > MAX_FILES || files.reduce((sum, { size }) => sum + size, 0) > MAX_MIB * 2 ** 20)
    toast(`Not attached. One message holds up to ${MAX_FILES} files, of ${MAX_MIB} MiB in all.`, "bad");
  else void setFiles(files);
}

/** Whatever is typed anywhere on the page goes into the box. Only the key straight after Escape is a shortcut. */
function useTypingInto(box: RefObject<HTMLTextAreaElement | null>): void {
  useLayoutEffect(() => {
    let escaped = false;
    function onKey({ key, target, ctrlKey, metaKey, altKey }: KeyboardEvent): void {
      if (key === "Shift" || document.querySelector("dialog[open]")) return;
      const pressesControl = key === " " && target instanceof Element && target.matches("button, select");
      const types = (ctrlKey || metaKey) && !altKey ? key === "v" : /^(.|Dead|Process)$/u.test(key);
      if (types && !pressesControl && !escaped) box.current?.focus();
      escaped = key === "Escape" && target === box.current;
      if (escaped) box.current?.blur();
    }
    addEventListener("keydown", onKey, true);
    return () => removeEventListener("keydown", onKey, true);
  }, []);
}

export function Composer({ to, working, onSent }: { to: string; working: boolean; onSent: () => void }): ReactNode {
  const { text, files, key } = useUnsent();
  const picker = useRef<HTMLInputElement>(null);
  const box = useRef<HTMLTextAreaElement>(null);
  const { busy, run } = useAction();
  const { id } = useMe();
  const isBlank = !text.trim() && files.length === 0;
  useLayoutEffect(() => void resumeAs(id), [id]);
  useTypingInto(box);

  function send(event: SyntheticEvent): void {
    event.preventDefault();
    if (isBlank) return;
    run(async () => {
      await say(text, files, key);
      // Whatever was typed or attached while it went is the start of the next one.
      const now = useUnsent.getState();
      setText(now.text.startsWith(text) ? now.text.slice(text.length) : now.text);
      if (files.length > 0) void setFiles(now.files.filter((file) => !files.includes(file)));
      onSent();
    });
  }

  return (
    <form className="composer" onSubmit={send}>
      {files.map((file, index) => (
        <div key={index} className="row">
          <code dir="auto">{file.name}</code>
          <Button
            icon={X}
            label={`Remove ${file.name}`}
            look="quiet"
            onClick={() => void setFiles(files.toSpliced(index, 1))}
          />
        </div>
      ))}
      <div className="row">
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ currentTarget }) => {
            attach(currentTarget.files);
            currentTarget.value = "";
          }}
        />
        <Button icon={Paperclip} label="Attach a file" look="quiet" onClick={() => picker.current?.click()} />
        <textarea
          ref={box}
          className="grow"
          rows={1}
          dir="auto"
          aria-label="Message"
          placeholder={`Message ${to}`}
          value={text}
          onChange={({ currentTarget }) => setText(currentTarget.value)}
          onKeyDown={(event) =>
            event.key === "Enter" && !event.shiftKey && !event.nativeEvent.isComposing && send(event)
          }
          onPaste={({ clipboardData }) => attach(clipboardData.files)}
        />
        {working && <Button icon={CircleStop} label="Stop" action={() => say("/stop")} />}
        <button type="submit" className="button primary square" aria-label="Send" aria-busy={busy} disabled={isBlank}>
          <ArrowUp />
        </button>
      </div>
    </form>
  );
}
