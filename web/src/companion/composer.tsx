import { ArrowUp, Mic, Phone, PhoneOff } from "lucide";
import { useEffect, useLayoutEffect, useRef } from "preact/hooks";
import { call } from "../daemon/socket";
import { Button, composing, Icon } from "../ui/parts";
import { drafted } from "../ui/prefs";
import { attempt } from "../ui/toast";
import { words } from "../ui/words";
import { talk, toggleCall, voice } from "./voice";

const t = words({
  ask: ["Ask your agent…", "交给智能体去做…"],
  send: ["Send", "发送"],
  hold: ["Hold to talk", "按住说话"],
  call: ["Start a call", "开始通话"],
  hangUp: ["End the call", "结束通话"],
});

/** It outlives the box, so that closing that loses nothing. */
export const draft = drafted("companion");

/** Its tasks, typed or spoken, are for the project in dir. */
export function Composer({ dir, talkKey, onSent }: { dir?: string; talkKey?: string; onSent?: () => void }) {
  const box = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => box.current?.focus(), []);

  async function send(): Promise<void> {
    const text = draft.value;
    if (!text.trim()) return;
    draft.value = "";
    try {
      await call("task_send", { text: text.trim() }, { dir });
    } catch (cause) {
      draft.value = text + draft.value;
      throw cause;
    }
    onSent?.();
  }

  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "Enter" || event.shiftKey || composing(event)) return;
    event.preventDefault();
    void attempt(send);
  }

  const inCall = voice.value.microphone === "call";
  return (
    <div class="task-box">
      <label data-text={draft.value.slice(0, 1000)}>
        <textarea
          ref={box}
          rows={1}
          value={draft.value}
          placeholder={t("ask")}
          aria-label={t("ask")}
          onInput={(event) => (draft.value = event.currentTarget.value)}
          onKeyDown={onKeyDown}
        />
      </label>
      <Button look="icon" icon={inCall ? PhoneOff : Phone} label={t(inCall ? "hangUp" : "call")} onClick={() => toggleCall(dir)} />
      <TalkButton dir={dir} talkKey={talkKey} />
      <Button look="icon" icon={ArrowUp} label={t("send")} disabled={!draft.value.trim()} onClick={send} />
    </div>
  );
}

function TalkButton({ dir, talkKey = "" }: { dir?: string; talkKey?: string }) {
  const held = useRef(false);
  function hold(down: boolean): void {
    if (held.current !== down) talk(down ? "press" : "release", dir);
    held.current = down;
  }
  useEffect(() => () => hold(false), []);
  return (
    <button
      type="button"
      class="button icon"
      aria-label={t("hold")}
      aria-pressed={voice.value.microphone === "talk"}
      title={`${t("hold")}  ${talkKey}`.trim()}
      onPointerDown={(event) => {
        event.currentTarget.setPointerCapture(event.pointerId);
        hold(true);
      }}
      onPointerUp={() => hold(false)}
      onPointerCancel={() => hold(false)}
      onKeyDown={(event) => event.key === " " && hold(true)}
      onKeyUp={(event) => event.key === " " && hold(false)}
      onBlur={() => hold(false)}
    >
      <Icon of={Mic} size={15} />
    </button>
  );
}
