// The companion as a view of the workbench page.
import { MessageCircle, Volume2, VolumeX } from "lucide";
import { useEffect } from "preact/hooks";
import { proxied } from "../daemon/pairing";
import type { View } from "../shell/view";
import { baseName } from "../ui/format";
import { Button, Page } from "../ui/parts";
import { attempt } from "../ui/toast";
import { words } from "../ui/words";
import { taskDir } from "../views/terminals/workspaces";
import { Composer } from "./composer";
import { Figure } from "./figure";
import { Report, Status } from "./panel";
import { asksToStop, mood, stop, useReadingTime } from "./state";
import { showVoice, toggleMute, voice } from "./voice";

const t = words({
  title: ["Companion", "伙伴"],
  lead: [
    "Talk or type to your agents. To keep this on your desktop, run deskrig companion.",
    "用语音或文字向智能体交代任务。运行 deskrig companion 可让它常驻桌面。",
  ],
  place: ["Workspace: {name}", "工作区：{name}"],
  elsewhere: ["The microphone and speaker are the computer's, not this device's.", "使用的是电脑的麦克风和扬声器，而非此设备的。"],
  mute: ["Mute", "静音"],
  unmute: ["Unmute", "取消静音"],
});

/** A hidden tab shows nobody that the microphone is open. */
function showVoiceWhileVisible(): () => void {
  let hide: (() => void) | undefined;
  function follow() {
    hide?.();
    hide = document.hidden ? undefined : showVoice();
  }
  follow();
  document.addEventListener("visibilitychange", follow);
  return () => {
    document.removeEventListener("visibilitychange", follow);
    hide?.();
  };
}

function Body() {
  useEffect(showVoiceWhileVisible, []);
  useReadingTime(false);
  const dir = taskDir.value;
  const { muted } = voice.value;
  return (
    <Page
      title={t("title")}
      lead={t("lead")}
      actions={<Button icon={muted ? VolumeX : Volume2} label={t(muted ? "unmute" : "mute")} onClick={toggleMute} />}
    >
      <section class="companion-view" aria-label={t("title")} onKeyDown={(event) => asksToStop(event) && attempt(stop)}>
        <Figure mood={mood.value} />
        <Status />
        <div class="companion-panel">
          <Report reply all />
          <Composer dir={dir} />
        </div>
        {dir && (
          <p class="muted" title={dir}>
            {t("place", { name: baseName(dir) })}
          </p>
        )}
        {proxied && <p class="muted">{t("elsewhere")}</p>}
      </section>
    </Page>
  );
}

export const companion: View = { id: "companion", under: "tasks", icon: MessageCircle, title: () => t("title"), Body };
