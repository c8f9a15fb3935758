// The one menu, of the tray icon and of the figure.
import { computed, effect } from "@preact/signals";
import { AppWindow, type IconNode, Power, RotateCw, Settings, VolumeX } from "lucide";
import { toggleMute, voice } from "../companion/voice";
import { call } from "../daemon/socket";
import { attempt } from "../ui/toast";
import { words } from "../ui/words";
import { ask, folder, on } from "./window";

const t = words({
  workbench: ["Workbench", "工作台"],
  settings: ["Settings", "设置"],
  mute: ["Mute", "静音"],
  restart: ["Restart", "重新启动"],
  quit: ["Quit", "退出"],
});

interface Entry {
  id: Parameters<typeof t>[0];
  icon: IconNode;
  checked?: boolean;
  run(): unknown;
}

const open = async (fragment: string) => ask({ open: (await call("overlay_workbench")).url + fragment });
const muted = computed(() => Boolean(voice.value.muted));

export const menu = computed(() => {
  const entries: Entry[] = [
    { id: "workbench", icon: AppWindow, run: () => open("") },
    { id: "settings", icon: Settings, run: () => open("&view=settings") },
    { id: "mute", icon: VolumeX, checked: muted.value, run: toggleMute },
    { id: "restart", icon: RotateCw, run: () => ask({ exit: "restart" }) },
    { id: "quit", icon: Power, run: () => ask({ exit: "quit" }) },
  ];
  return entries.map((entry) => ({ ...entry, label: t(entry.id) }));
});

/** The page's icon as a PNG in base64, which is what trays take. */
async function trayIcon(): Promise<string> {
  const size = 64;
  const image = Object.assign(new Image(size, size), { src: `${folder}icon.svg` });
  await new Promise((resolve) => (image.onload = resolve));
  const canvas = Object.assign(document.createElement("canvas"), { width: size, height: size });
  canvas.getContext("2d")?.drawImage(image, 0, 0, size, size);
  return canvas.toDataURL().replace(/^.*,/, "");
}

export async function keepTray(): Promise<void> {
  const icon = await trayIcon();
  on.chosen = (id) => void attempt(() => menu.value.find((entry) => entry.id === id)?.run());
  effect(() => ask({ icon, menu: menu.value.map(({ id, label, checked }) => ({ id, label, checked })) }));
}
