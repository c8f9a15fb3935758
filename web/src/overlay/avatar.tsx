import { effect } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";
import { blinking, Figure, opening } from "../companion/figure";
import type { Mood } from "../companion/state";
import { toast } from "../ui/toast";
import { words } from "../ui/words";
import type { load, Puppet } from "./vrm";
import { folder, setup } from "./window";

const t = words({
  broken: [
    "{file} cannot be shown ({cause}). Set avatar under [companion] in config.toml to a VRM file.",
    "无法显示 {file}（{cause}）。请在 config.toml 的 [companion] 下把 avatar 设为 VRM 文件。",
  ],
});

/** The person's own model, or the built-in figure while there is none to show. */
export function Avatar({ mood }: { mood: Mood }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [puppet, setPuppet] = useState<Puppet>();
  const file = setup.value?.avatar;
  useEffect(() => {
    const surface = canvas.current;
    if (!file || !surface) return;
    (import(`${folder}vrm.js`) as Promise<{ load: typeof load }>)
      .then((vrm) => vrm.load(surface, `${folder}avatar.vrm`))
      .then(setPuppet, (cause: Error) => toast({ tone: "bad", text: t("broken", { file, cause: cause.message }) }));
  }, [file]);
  useEffect(() => puppet && effect(() => puppet.pose(mood, opening.value, mood === "asleep" || blinking.value)), [puppet, mood]);
  return (
    <>
      <canvas ref={canvas} data-mood={mood} hidden={!puppet} />
      {!puppet && <Figure mood={mood} />}
    </>
  );
}
