// The paired browsers, as a section of Settings.
import { Smartphone } from "lucide";
import { live } from "../daemon/live";
import { ownId } from "../daemon/pairing";
import { call } from "../daemon/socket";
import type { WorkbenchBrowser } from "../daemon/tools.gen";
import { moment } from "../ui/format";
import { ask, present } from "../ui/layer";
import { Badge, Button, Copyable, Dot, Loaded, Row, Section } from "../ui/parts";
import { words } from "../ui/words";
import { taskDir } from "./terminals/workspaces";

const t = words({
  title: ["Paired browsers", "已配对的浏览器"],
  note: ["Each can do all that you can do here.", "每个浏览器都拥有你在这里的全部权限。"],
  unknown: ["A browser", "浏览器"],
  own: ["This one", "当前"],
  local: ["On this machine", "本机"],
  through: ["Through {origin}", "通过 {origin}"],
  paired: ["paired {time}", "配对于 {time}"],
  connected: ["open now", "当前在线"],
  opened: ["last opened {time}", "最近打开于 {time}"],
  unpair: ["Unpair", "取消配对"],
  unpairTitle: ["Unpair {name}?", "取消 {name} 的配对？"],
  unpairText: ["It is disconnected at once, and needs a new address to come back.", "它会立即断开，需要新的地址才能再次连接。"],
  unpairAll: ["Unpair all", "全部取消配对"],
  unpairAllText: [
    "Every browser, this one too, will need a new address from deskrig open.",
    "所有浏览器（包括当前这个）都需要通过 deskrig open 重新配对。",
  ],
  pair: ["Pair a phone", "配对手机"],
  pairText: ["Scan this with its camera. It works once, within ten minutes.", "用手机相机扫描。此码十分钟内有效，仅可使用一次。"],
  code: ["QR code", "二维码"],
});

const browsers = live(async () => (await call("page_browsers")).browsers, { topics: ["browsers"] });

/** A user agent also names those that it descends from, so the first that fits counts. */
const programs = { Edge: /Edg/, Firefox: /Firefox|FxiOS/, Chrome: /Chrom|CriOS/, Safari: /Safari/ };
const systems = { iPhone: /iPhone/, iPad: /iPad/, Android: /Android/, Windows: /Windows/, macOS: /Mac OS/, Linux: /Linux/ };

function nameOf({ user_agent = "" }: WorkbenchBrowser): string {
  const parts = [programs, systems].map((known) => Object.entries(known).find(([, pattern]) => pattern.test(user_agent))?.[0]);
  return parts.filter(Boolean).join(" · ") || t("unknown");
}

async function pairPhone(): Promise<void> {
  const { url, qr = [] } = await call("page_open", { phone: true }, { dir: taskDir.value });
  const squares = qr.flatMap((row, y) => [...row].map((square, x) => (square === "#" ? `M${x} ${y}h1v1h-1z` : "")));
  const content = (
    <>
      <svg class="qr" role="img" aria-label={t("code")} viewBox={`0 0 ${qr.length} ${qr.length}`}>
        <path d={squares.join("")} />
      </svg>
      <Copyable text={url} />
    </>
  );
  present(t("pair"), t("pairText"), content);
}

const unpair = (title: string, text: string, verb: string, id?: string) =>
  ask({ title, text, verb, danger: true, run: () => call("page_unpair", { id }) });

function Device({ browser }: { browser: WorkbenchBrowser }) {
  const { id, proxy, paired, opened, connected } = browser;
  const name = nameOf(browser);
  const facts = [
    proxy ? t("through", { origin: proxy }) : t("local"),
    paired && t("paired", { time: moment(paired) }),
    connected ? t("connected") : t("opened", { time: moment(opened) }),
  ];
  return (
    <div data-device={proxy ? "proxied" : "local"}>
      <Row
        title={[<Dot tone={connected ? "good" : "plain"} />, name, id === ownId.value && <Badge>{t("own")}</Badge>]}
        note={facts.filter(Boolean).join(" · ")}
      >
        <Button look="danger" label={t("unpair")} onClick={() => unpair(t("unpairTitle", { name }), t("unpairText"), t("unpair"), id)} />
      </Row>
    </div>
  );
}

export function Devices() {
  const actions = (
    <div class="cluster">
      <Button icon={Smartphone} label={t("pair")} onClick={pairPhone} />
      <Button look="danger" label={t("unpairAll")} onClick={() => unpair(t("unpairAll"), t("unpairAllText"), t("unpairAll"))} />
    </div>
  );
  return (
    <Section title={t("title")} note={t("note")} actions={actions}>
      <Loaded from={browsers}>
        {(all) => (
          <div class="card">
            {all.map((browser) => (
              <Device key={browser.id} browser={browser} />
            ))}
          </div>
        )}
      </Loaded>
    </Section>
  );
}
