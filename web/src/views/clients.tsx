import { KeyRound, Plug } from "lucide";
import type { VNode } from "preact";
import { live } from "../daemon/live";
import { call, type Fault, type Input } from "../daemon/socket";
import type { ConnectStatus, TerminalInfo, TokenToken } from "../daemon/tools.gen";
import type { View } from "../shell/view";
import { clock, moment } from "../ui/format";
import { ask, Field, present } from "../ui/layer";
import { Badge, Button, Copyable, Dot, Loaded, Page, Row, Section } from "../ui/parts";
import { toast } from "../ui/toast";
import { words } from "../ui/words";
import { modes, modeWords, tokens } from "./modes";
import { taskDir } from "./terminals/workspaces";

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
  revoke: ["Revoke", "吊销"],
  revokeTitle: ["Revoke {name}?", "吊销 {name}？"],
  lastCall: ["By token · last call at {time}", "通过令牌 · 最近调用于 {time}"],
  revokeRunning: [
    "Its client is disconnected at once. It started these, which are still running:",
    "使用它的客户端会立即断开。它启动的以下内容仍在运行：",
  ],
  endToo: ["End these too", "同时结束它们"],
  leftRunning: [
    "{name} is revoked. What it started ({n}) goes on, under Terminals and Services.",
    "已吊销 {name}。它启动的 {n} 项仍在运行，见“终端”和“服务”。",
  ],
  revokeText: ["Its client is disconnected at once.", "使用它的客户端会立即断开。"],
});

interface Connection {
  name: string;
  dir: string;
  note(): string;
}

type Setup = ConnectStatus;

type Token = TokenToken;

/** A client over HTTP keeps no connection between its calls. It counts for this long after one, in ms. */
const tokenPause = 5 * 60_000;

async function listConnections(): Promise<Connection[]> {
  const [{ clients }, { tokens }, { last }] = await Promise.all([call("client_list"), call("token_list"), call("token_uses")]);
  const active = tokens.filter(({ name }) => Date.now() - Date.parse(last[name] ?? "") < tokenPause);
  return [
    ...clients.map(({ name, dir, since }) => ({ name, dir, note: () => t("since", { time: moment(since) }) })),
    ...active.map(({ name, dir }) => ({ name, dir, note: () => t("lastCall", { time: clock(last[name] ?? "") }) })),
  ];
}

const connections = live(listConnections, { topics: ["clients", "audit"], gap: 500, every: 2000 });
const health = live(() => call("daemon_status"));
const setups = live(async () => (await call("client_setup")).clients.filter((one) => one.installed || one.connected), { every: 5000 });

function addToken(): void {
  ask({
    title: t("add"),
    verb: t("create"),
    fields: (
      <>
        <Field label={t("name")} name="name" />
        <Field label={t("folder")} name="dir" value={taskDir.value} />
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
  present(t("created", { name }), t("once"), <Copyable text={secret} />);
}

/** A service is stopped as such, or it would be restarted. */
function end({ kind, name, session_id, project: dir }: TerminalInfo): Promise<unknown> {
  const ended = kind === "service" ? call("process_stop", { name }, { dir }) : call("session_close", { session_id }, { dir });
  return ended.catch((cause: Fault) => cause.code === "NOT_FOUND" || Promise.reject(cause));
}

async function revoke(name: string): Promise<void> {
  const runningNow = async () => (await call("token_uses")).running[name] ?? [];
  const running = await runningNow();
  const details = running.length > 0 && (
    <>
      <ul class="code listing">
        {running.map(({ session_id, name, command, shell }) => (
          <li key={session_id} class="clip">
            {[name, command].filter(Boolean).join(": ") || shell}
          </li>
        ))}
      </ul>
      <label class="check">
        <input type="checkbox" name="end" defaultChecked />
        {t("endToo")}
      </label>
    </>
  );
  ask({
    title: t("revokeTitle", { name }),
    text: t(details ? "revokeRunning" : "revokeText"),
    details,
    verb: t("revoke"),
    danger: true,
    async run(field) {
      await call("token_revoke", { name });
      if (field("end")) await Promise.all((await runningNow()).map(end));
      const left = await runningNow();
      if (left.length) toast({ tone: "attention", text: t("leftRunning", { name, n: left.length }), lasting: true });
    },
  });
}

const connectionRow = ({ name, dir, note }: Connection) => (
  <Row title={[<Dot tone="good" />, name || t("unnamed")]} note={dir}>
    <small class="muted">{note()}</small>
  </Row>
);

const setupRow = ({ name, title, path, problem, connected, disabled }: Setup) => (
  <Row key={name} title={title} note={problem ?? path}>
    {connected && !problem ? (
      <Badge tone={disabled ? "plain" : "good"}>{t(disabled ? "switchedOff" : "setUp")}</Badge>
    ) : (
      <Copyable text={`deskrig connect ${name}`} />
    )}
  </Row>
);

const tokenRow = ({ name, dir, tools, mode, created }: Token) => (
  <Row key={name} title={[name, mode && <Badge>{modeWords.or(mode)}</Badge>]} note={[dir, tools?.join(", ")].filter(Boolean).join(" · ")}>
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
        note={t("tokensNote", { url: `http://${health.data.value?.http ?? "127.0.0.1"}/mcp` })}
        actions={<Button icon={KeyRound} label={t("add")} onClick={addToken} />}
      >
        <Loaded from={tokens}>{list(tokenRow, t("noTokens"))}</Loaded>
      </Section>
    </Page>
  );
}

export const clients: View = { id: "clients", under: "settings", icon: Plug, title: () => t("title"), Body };
