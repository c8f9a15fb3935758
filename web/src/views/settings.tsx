import { Settings } from "lucide";
import { useState } from "preact/hooks";
import { live } from "../daemon/live";
import { call, type Input } from "../daemon/socket";
import type { WorkbenchCurrentSettings } from "../daemon/tools.gen";
import type { View } from "../shell/view";
import { ask } from "../ui/layer";
import { Badge, Button, Loaded, Page, Problem, Row, Section, Segmented, Select, Switch } from "../ui/parts";
import { fontSize, language, screenReader, theme } from "../ui/prefs";
import { attempt } from "../ui/toast";
import { words } from "../ui/words";
import { Devices } from "./devices";
import { modes, modeWords, ownModes } from "./modes";

const t = words({
  title: ["Settings", "设置"],
  lead: ["Changes apply at once.", "更改会立即生效。"],
  rules: ["Rules for agents", "智能体规则"],
  savedIn: ["Saved in {path}", "保存在 {path}"],
  mode: ["Mode", "模式"],
  read_only: ["Agents can read, and change nothing.", "智能体只能读取，不能做任何改动。"],
  strict: ["Every write asks, and destructive acts ask twice.", "每次写入都需批准，破坏性操作需批准两次。"],
  standard: ["Everyday work in the project just runs; risky acts ask first.", "项目内的日常操作直接执行，有风险的操作先询问。"],
  trusted: ["Only catastrophic commands are refused.", "仅拒绝灾难性命令。"],
  sandbox: ["Sandbox", "沙箱"],
  sandboxNote: ["The system itself confines commands' writes to the allowed folders.", "由操作系统将命令的写入限制在允许的文件夹内。"],
  require_consent: ["Ask before using the mouse and keyboard", "操作鼠标和键盘前先询问"],
  roots: ["Other writable folders", "其他可写文件夹"],
  ask_commands: ["Commands that always ask", "总是询问的命令"],
  deny_commands: ["Commands that never run", "禁止运行的命令"],
  allow_commands: ["The only commands allowed", "仅允许运行的命令"],
  none: ["None", "无"],
  unlimited: ["Not limited", "不限制"],
  edit: ["Edit", "编辑"],
  save: ["Save", "保存"],
  perLine: ["One on each line", "每行一项"],
  browser: ["This browser", "此浏览器"],
  theme: ["Theme", "主题"],
  auto: ["System", "跟随系统"],
  light: ["Light", "浅色"],
  dark: ["Dark", "深色"],
  language: ["Language", "语言"],
  fontSize: ["Terminal text size", "终端字号"],
  screenReader: ["Make terminals readable by screen readers", "允许屏幕阅读器朗读终端"],
  notifications: ["Notifications", "通知"],
  notificationsNote: ["When an agent needs you and this page is in the background.", "当此页面在后台且有智能体需要你处理时发出通知。"],
  turnOn: ["Turn on", "开启"],
  granted: ["On", "已开启"],
  denied: ["Blocked by the browser", "已被浏览器阻止"],
  except: ["{rule} But these clients have a mode of their own: {clients}.", "{rule}但以下客户端有自己的模式：{clients}。"],
  broken: ["No agent can run or change anything until this file is corrected.", "在修正此文件之前，智能体无法运行或改动任何内容。"],
});

const lists = ["roots", "ask_commands", "deny_commands", "allow_commands"] as const;

/** The daemon leaves out no rule, though a change may. */
type Rules = Required<Omit<WorkbenchCurrentSettings, "problem">> & Pick<WorkbenchCurrentSettings, "problem">;

const rules = live(() => call("settings_get") as Promise<Rules>, { every: 2000 });
const set = (change: Input<"settings_set">) => call("settings_set", change).then(rules.refresh);

function editList(name: (typeof lists)[number], values: string[]): void {
  ask({
    title: t(name),
    verb: t("save"),
    fields: (
      <label class="field">
        {t("perLine")}
        <textarea name="lines" defaultValue={values.join("\n")} spellcheck={false} />
      </label>
    ),
    run: (field) =>
      set({
        shown: values,
        [name]: field("lines")
          .split("\n")
          .map((line) => line.trim())
          .filter(Boolean),
      }),
  });
}

function RulesSection(now: Rules) {
  // The rules that the daemon last read are not in force.
  if (now.problem) {
    return (
      <Section title={t("rules")} note={t("broken")}>
        <Problem message={now.problem} />
      </Section>
    );
  }
  const others = ownModes(now.client_modes).filter(([, mode]) => mode !== now.mode);
  const clients = others.map(([client, mode]) => `${client} (${modeWords.or(mode)})`).join(", ");
  return (
    <Section title={t("rules")} note={t("savedIn", { path: now.path })}>
      <div class="card">
        <Row title={t("mode")} note={clients ? t("except", { rule: t(now.mode), clients }) : t(now.mode)}>
          <Segmented
            label={t("mode")}
            value={now.mode}
            options={modes.map((mode) => [mode, modeWords(mode)])}
            onChange={(mode) => attempt(() => set({ mode }))}
          />
        </Row>
        <Row title={t("sandbox")} note={t("sandboxNote")}>
          <Switch label={t("sandbox")} on={now.sandbox} onChange={(sandbox) => set({ sandbox })} />
        </Row>
        <Row title={t("require_consent")}>
          <Switch label={t("require_consent")} on={now.require_consent} onChange={(require_consent) => set({ require_consent })} />
        </Row>
        {lists.map((name) => (
          <Row
            key={name}
            title={t(name)}
            note={now[name]?.length ? <code>{now[name].join("  ·  ")}</code> : t(name === "allow_commands" ? "unlimited" : "none")}
          >
            <Button label={t("edit")} onClick={() => editList(name, now[name] ?? [])} />
          </Row>
        ))}
      </div>
    </Section>
  );
}

function Notifications() {
  const [permission, setPermission] = useState("Notification" in window ? Notification.permission : "denied");
  return (
    <Row title={t("notifications")} note={t("notificationsNote")}>
      {permission === "default" ? (
        <Button label={t("turnOn")} onClick={() => Notification.requestPermission().then(setPermission)} />
      ) : (
        <Badge tone={permission === "granted" ? "good" : "plain"}>{t(permission)}</Badge>
      )}
    </Row>
  );
}

function Body() {
  const sizes = [10, 11, 12, 13, 14, 15, 16, 18, 20, 24].map((size) => [String(size), `${size} px`] as const);
  return (
    <Page title={t("title")} lead={t("lead")}>
      <Loaded from={rules}>{(now) => <RulesSection {...now} />}</Loaded>
      <Section title={t("browser")}>
        <div class="card">
          <Row title={t("theme")}>
            <Segmented
              label={t("theme")}
              value={theme.value}
              options={(["auto", "light", "dark"] as const).map((one) => [one, t(one)])}
              onChange={(one) => (theme.value = one)}
            />
          </Row>
          <Row title={t("language")}>
            <Segmented
              label={t("language")}
              value={language.value}
              options={[
                ["auto", t("auto")],
                ["en", "English"],
                ["zh", "中文"],
              ]}
              onChange={(one) => (language.value = one)}
            />
          </Row>
          <Row title={t("fontSize")}>
            <Select
              label={t("fontSize")}
              value={String(fontSize.value)}
              options={sizes}
              onChange={(size) => (fontSize.value = Number(size))}
            />
          </Row>
          <Row title={t("screenReader")}>
            <Switch label={t("screenReader")} on={screenReader.value} onChange={(on) => (screenReader.value = on)} />
          </Row>
          <Notifications />
        </div>
      </Section>
      <Devices />
    </Page>
  );
}

export const settings: View = { id: "settings", icon: Settings, title: () => t("title"), Body };
