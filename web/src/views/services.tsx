import type { ProcEntry } from "../daemon/tools.gen";
import "./services.css";
import { signal } from "@preact/signals";
import { Play, ScrollText, Search, Server, Square } from "lucide";
import { useMemo, useState } from "preact/hooks";
import { live } from "../daemon/live";
import { call, Fault, remotePlace } from "../daemon/socket";
import type { View } from "../shell/view";
import { baseName, bytes } from "../ui/format";
import { Badge, Button, Dot, Empty, Loaded, Page, Problem, Section, type Tone } from "../ui/parts";
import { words } from "../ui/words";
import { Finder } from "./terminals/finder";
import { useScreen } from "./terminals/pane";
import { workspaces } from "./terminals/workspaces";

const t = words({
  title: ["Services", "服务"],
  lead: ["Servers and stacks that you or your agents started.", "由你或智能体启动的服务与整套环境。"],
  none: ["No services yet", "还没有服务"],
  noneText: [
    "Ask an agent to start one, or describe your stack in the project's deskrig.toml or Procfile.",
    "让智能体启动一个服务，或在项目的 deskrig.toml 或 Procfile 中描述你的整套环境。",
  ],
  down: ["Nothing is running here.", "这里没有正在运行的服务。"],
  up: ["Start {name}", "启动 {name}"],
  stopAll: ["Stop all", "全部停止"],
  stop: ["Stop", "停止"],
  logs: ["Logs", "日志"],
  find: ["Find in the log", "在日志中查找"],
  restarts: ["Restarts: {n}", "已重启 {n} 次"],
  exit: ["Exit {code}", "退出码 {code}"],
  starting: ["Starting", "启动中"],
  ready: ["Ready", "就绪"],
  restarting: ["Restarting", "重启中"],
  stopping: ["Stopping", "停止中"],
  stopped: ["Stopped", "已停止"],
  exited: ["Exited", "已退出"],
  done: ["Done", "已完成"],
  failed: ["Failed", "失败"],
});

type Service = ProcEntry & { project: string };

interface Stack {
  dir: string;
  workflows: string[];
  problem?: string;
}

const example = `[services.web]
command = "npm run dev"
port = 3000`;

const tones: Record<string, Tone> = { ready: "good", starting: "busy", restarting: "busy", stopping: "busy", failed: "bad" };
const alive = ({ status }: Service) => tones[status] === "good" || tones[status] === "busy";

const listServices = async () => (await call("service_list")).services.map((service) => ({ ...service, project: service.project ?? "" }));
const counted = live(listServices, { topics: ["services"], gap: 500 });
const measured = live(listServices, { topics: ["services"], every: 2000 });

async function stackOf(dir: string): Promise<Stack> {
  try {
    return { dir, workflows: (await call("workflow_list", {}, { dir })).workflows };
  } catch (cause) {
    return { dir, workflows: [], problem: cause instanceof Fault && cause.code !== "NOT_FOUND" ? cause.message : undefined };
  }
}

const openLog = signal("");

function Body() {
  const dirs = workspaces.value.map(({ dir }) => dir).filter((dir) => !remotePlace(dir));
  const stacks = useMemo(() => live(() => Promise.all(dirs.map(stackOf)), { every: 5000 }), [JSON.stringify(dirs)]).data.value;
  const list = (all: Service[]) => {
    if (!stacks) return null;
    const described = stacks.filter((stack) => stack.workflows.length || stack.problem);
    const shown = [...new Set([...described.map(({ dir }) => dir), ...all.map(({ project }) => project)])];
    if (shown.length === 0) {
      return (
        <Empty icon={Server} title={t("none")} text={t("noneText")}>
          <pre class="code">{example}</pre>
        </Empty>
      );
    }
    return shown.map((dir) => (
      <Project
        key={dir}
        stack={stacks.find((stack) => stack.dir === dir) ?? { dir, workflows: [] }}
        running={all.filter(({ project }) => project === dir).sort((a, b) => a.name.localeCompare(b.name))}
      />
    ));
  };
  return (
    <Page title={t("title")} lead={t("lead")}>
      <Loaded from={measured}>{list}</Loaded>
    </Page>
  );
}

function Project({ stack: { dir, workflows, problem }, running }: { stack: Stack; running: Service[] }) {
  const [progress, setProgress] = useState("");
  const [failure, setFailure] = useState("");

  async function up(name: string) {
    setFailure("");
    try {
      const run = await call("workflow_run", { name }, { dir, onProgress: setProgress });
      if (run.status === "failed")
        setFailure([...(run.steps ?? []).flatMap((step) => (step.why ? `${step.name}: ${step.why}` : [])), run.body].join("\n").trim());
    } catch (cause) {
      if (cause instanceof Fault) setFailure(`${cause.message}\n${cause.body}`.trim());
    }
    setProgress("");
  }

  const actions = (
    <div class="cluster">
      {running.some(alive) && (
        <Button icon={Square} label={t("stopAll")} onClick={() => call("process_stop", { workflow: "*" }, { dir })} />
      )}
      {workflows.map((name) => (
        <Button
          key={name}
          look={running.some(alive) || workflows.length > 1 ? "plain" : "primary"}
          icon={Play}
          label={t("up", { name })}
          onClick={() => up(name)}
        />
      ))}
    </div>
  );
  return (
    <Section title={baseName(dir)} note={progress || dir} actions={actions}>
      {(problem ?? failure) && <Problem message={problem ?? failure} />}
      <div class="card">
        {running.map((service) => (
          <ServiceRow key={service.name} service={service} />
        ))}
        {running.length === 0 && <p class="note">{t("down")}</p>}
      </div>
    </Section>
  );
}

function ServiceRow({ service }: { service: Service }) {
  const { name, project, status, session_id, restarts, exit_code } = service;
  const key = `${project}\n${name}`;
  const tone = tones[status] ?? "plain";
  const facts = alive(service)
    ? [
        service.memory_bytes && `CPU ${Math.round(service.cpu_percent ?? 0)}% · ${bytes(service.memory_bytes)}`,
        restarts && t("restarts", { n: restarts }),
      ]
    : [exit_code !== undefined && t("exit", { code: exit_code })];
  return (
    <div class="service" data-name={name}>
      <div class="row">
        <Dot tone={tone} />
        <div class="row-text">
          <strong>
            {name} <Badge tone={tone}>{t.or(status)}</Badge>
          </strong>
          <p class="clip" title={service.command}>
            <code>{service.command}</code>
          </p>
        </div>
        {(service.ports ?? []).map((port) => (
          <a key={port} class="port" href={`http://localhost:${port}/`} target="_blank" rel="noopener noreferrer">
            :{port}
          </a>
        ))}
        <span class="facts">{facts.filter(Boolean).join(" · ")}</span>
        <Button
          look="quiet"
          icon={ScrollText}
          label={t("logs")}
          disabled={!session_id}
          onClick={() => (openLog.value = openLog.value === key ? "" : key)}
        />
        <Button
          look="quiet"
          icon={Square}
          label={t("stop")}
          disabled={!alive(service)}
          onClick={() => call("process_stop", { name }, { dir: project })}
        />
      </div>
      {openLog.value === key && session_id && <Log key={session_id} id={session_id} dir={project} />}
    </div>
  );
}

function Log({ id, dir }: { id: string; dir: string }) {
  const { element, screen } = useScreen(id, dir);
  const [finding, setFinding] = useState(false);
  // A stray Ctrl+C in a log must not stop the service.
  if (screen) screen.terminal.options.disableStdin = true;
  return (
    <div class="log">
      <div class="screen" ref={element} />
      {finding && screen ? (
        <Finder terminal={screen.terminal} onClose={() => setFinding(false)} />
      ) : (
        <Button look="icon" icon={Search} label={t("find")} onClick={() => setFinding(true)} />
      )}
    </div>
  );
}

export const services: View = {
  id: "services",
  icon: Server,
  title: () => t("title"),
  badge() {
    const all = counted.data.value ?? [];
    const failed = all.filter(({ status }) => status === "failed").length;
    return failed ? { count: failed, tone: "bad" } : { count: all.filter(alive).length, tone: "plain" };
  },
  Body,
};
