import { KeyRound, Plug } from "lucide";
import type { VNode } from "preact";
import { live } from "../daemon/live";
import { call, type Input } from "../daemon/socket";
import type { AdminClient, ConnectStatus, TokenToken } from "../daemon/tools.gen";
import type { View } from "../shell/view";
import { moment } from "../ui/format";
import { ask, closeLayer, Field, openLayer } from "../ui/layer";
import { Badge, Button, Copyable, Dot, Loaded, Page, Row, Section } from "../ui/parts";
import { words } from "../ui/words";
import { modes, modeWords } from "./settings";
import { workspace } from "./terminals/workspaces";

const t = words({
  title: ["Clients", "客户端"],
  lead: ["The agents that can use this machine through Deskrig.", "可以通过 Deskrig 使用这台机器的智能体。"],
  now: ["Connected now", "当前连接"],
  nobody: ["No agent is connected.", "当前没有智能体连接。"],
  unnamed: ["Unnamed client", "未命名客户端"],
  since: ["Since {time}", "自 {time}"],
  installed: ["On this machine", "本机已安装"],
  installedNote: ["Agents that you start from this page need no set-up.", "从此页面启动的智能体无需额外配置。"],
  noneInstalled: [
    "No agent client was found. Install one, then run deskrig connect.",
    "未找到智能体客户端。安装后运行 deskrig connect 即可。",
  ],
  setUp: ["Set up", "已配置"],
  switchedOff: ["Switched off", "已停用"],
  tokens: ["Tokens", "令牌"],
  tokensNote: ["For clients that connect over HTTP, at {url}", "供通过 HTTP 连接的客户端使用：{url}"],
  noTokens: ["No tokens yet.", "还没有令牌。"],
  add: ["New token", "新建令牌"],
  create: ["Create", "创建"],
  name: ["Name", "名称"],
  folder: ["Project folder", "项目文件夹"],
  tools: ["Toolsets (optional)", "工具集（可选）"],
  mode: ["Mode", "模式"],
  sameMode: ["As in Settings", "与设置一致"],
  created: ["Token for {name}", "{name} 的令牌"],
  once: ["Copy it now: it is not shown again.", "请立即复制，此令牌不会再次显示。"],
  done: ["Done", "完成"],
  revoke: ["Revoke", "吊销"],
  revokeTitle: ["Revoke {name}?", "吊销 {name}？"],
  revokeText: ["Its client is disconnected at once.", "使用它的客户端会立即断开。"],
});

type Connection = AdminClient;

type Setup = ConnectStatus;

type Token = TokenToken;

const connections = live(async () => (await call("client_list")).clients, { topics: ["clients"] });
const setups = live(async () => (await call("client_setup")).clients.filter((one) => one.installed || one.connected), { every: 5000 });
const tokens = live(async () => (await call("token_list")).tokens, { topics: ["audit"], gap: 500 });

function addToken(): void {
  ask({
    title: t("add"),
    verb: t("create"),
    fields: (
      <>
        <Field label={t("name")} name="name" />
        <Field label={t("folder")} name="dir" value={workspace.value?.dir} />
        <Field label={t("tools")} name="tools" placeholder="terminal, files, process, system" optional />
        <label class="field">
          {t("mode")}
          <select name="mode">
            <option value="">{t("sameMode")}</option>
            {modes.map((mode) => (
              <option value={mode}>{modeWords(mode)}</option>
            ))}
          </select>
        </label>
      </>
    ),
    async run(field) {
      const mode = (field("mode") || undefined) as Input<"token_add">["mode"];
      const args = { name: field("name"), dir: field("dir"), tools: field("tools").match(/[^\s,，]+/g) ?? [], mode };
      showToken(args.name, (await call("token_add", args)).token);
    },
  });
}

function showToken(name: string, secret: string): void {
  const label = t("created", { name });
  const body = (
    <form>
      <h2>{label}</h2>
      <p>{t("once")}</p>
      <Copyable text={secret} />
      <footer>
        <Button look="primary" label={t("done")} onClick={closeLayer} />
      </footer>
    </form>
  );
  openLayer({ kind: "dialog", label, body });
}

const revoke = (name: string) =>
  ask({
    title: t("revokeTitle", { name }),
    text: t("revokeText"),
    verb: t("revoke"),
    danger: true,
    run: () => call("token_revoke", { name }),
  });

const connectionRow = ({ name, dir, since }: Connection) => (
  <Row title={[<Dot tone="good" />, name || t("unnamed")]} note={dir}>
    <small class="muted">{t("since", { time: moment(since) })}</small>
  </Row>
);

const setupRow = ({ name, title, path, problem, connected, disabled }: Setup) => (
  <Row title={title} note={problem ?? path}>
    {connected && !problem ? (
      <Badge tone={disabled ? "plain" : "good"}>{t(disabled ? "switchedOff" : "setUp")}</Badge>
    ) : (
      <Copyable text={`deskrig connect ${name}`} />
    )}
  </Row>
);

const tokenRow = ({ name, dir, tools, mode, created }: Token) => (
  <Row title={[name, mode && <Badge>{modeWords.or(mode)}</Badge>]} note={[dir, tools?.join(", ")].filter(Boolean).join(" · ")}>
    <small class="muted">{moment(created)}</small>
    <Button look="danger" label={t("revoke")} onClick={() => revoke(name)} />
  </Row>
);

function Body() {
  const list =
    <T,>(row: (item: T) => VNode, none: string) =>
    (all: T[]) => <div class="card">{all.length ? all.map(row) : <p class="note">{none}</p>}</div>;
  return (
    <Page title={t("title")} lead={t("lead")}>
      <Section title={t("now")}>
        <Loaded from={connections}>{list(connectionRow, t("nobody"))}</Loaded>
      </Section>
      <Section title={t("installed")} note={t("installedNote")}>
        <Loaded from={setups}>{list(setupRow, t("noneInstalled"))}</Loaded>
      </Section>
      <Section
        title={t("tokens")}
        note={t("tokensNote", { url: `${location.origin}/mcp` })}
        actions={<Button icon={KeyRound} label={t("add")} onClick={addToken} />}
      >
        <Loaded from={tokens}>{list(tokenRow, t("noTokens"))}</Loaded>
      </Section>
    </Page>
  );
}

export const clients: View = { id: "clients", icon: Plug, title: () => t("title"), Body };
