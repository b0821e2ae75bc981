import { ArrowUp, CircleStop, Paperclip, X } from "lucide-react";
import { type KeyboardEvent as KeyEvent, type ReactNode, type SyntheticEvent, useEffect, useMemo, useRef } from "react";
import { create } from "zustand";
import { useAction } from "../../data/action.ts";
import { Button } from "../../ui/button.tsx";
import { newKey, say } from "./send.ts";

/** It waits here while another page is open. */
const useUnsent = create<{ text: string; file?: File }>(() => ({ text: "" }));

export function Composer({ to, working, onSent }: { to: string; working: boolean; onSent: () => void }): ReactNode {
  const message = useUnsent();
  const { text, file } = message;
  const key = useMemo(newKey, [message]);
  const picker = useRef<HTMLInputElement>(null);
  const box = useRef<HTMLTextAreaElement>(null);
  const { busy, run } = useAction();
  const attach = (chosen?: File): void => useUnsent.setState({ file: chosen });

  useEffect(() => {
    const onKey = ({ key: struck, target }: KeyboardEvent): unknown =>
      struck === "Enter" &&
      target instanceof HTMLElement &&
      target.matches("main, body") &&
      setTimeout(() => box.current?.focus());
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);

  function send(event: SyntheticEvent): void {
    event.preventDefault();
    if (!text.trim() && !file) return;
    run(async () => {
      await say(text, file, key);
      // Whatever was typed while it went is the start of the next one.
      const typed = useUnsent.getState().text;
      useUnsent.setState({ file: undefined, text: typed.startsWith(text) ? typed.slice(text.length) : typed });
      onSent();
    });
  }

  function onKeyDown(event: KeyEvent): void {
    if (event.key === "Escape") box.current?.blur();
    if (event.key === "Enter" && !event.shiftKey && !event.nativeEvent.isComposing) send(event);
  }

  return (
    <form className="composer" onSubmit={send}>
      {file && (
        <div className="row">
          <code dir="auto">{file.name}</code>
          <Button icon={X} label="Remove the file" look="quiet" onClick={() => attach()} />
        </div>
      )}
      <div className="row">
        <input
          ref={picker}
          type="file"
          hidden
          onChange={({ currentTarget }) => {
            attach(currentTarget.files?.[0]);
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
          onChange={({ currentTarget }) => useUnsent.setState({ text: currentTarget.value })}
          onKeyDown={onKeyDown}
          onPaste={({ clipboardData }) => clipboardData?.files[0] && attach(clipboardData.files[0])}
        />
        {working && <Button icon={CircleStop} label="Stop" action={() => say("/stop")} />}
        <button
          type="submit"
          className="button primary square"
          aria-label="Send"
          aria-busy={busy}
          disabled={!text.trim() && !file}
        >
          <ArrowUp />
        </button>
      </div>
    </form>
  );
}
