import "./services.css";
import { computed, signal } from "@preact/signals";
import { Play, ScrollText, Search, Server, Square, X } from "lucide";
import { useState } from "preact/hooks";
import { live } from "../daemon/live";
import { proxied } from "../daemon/pairing";
import { call, Fault, remotePlace } from "../daemon/socket";
import type { ProcEntry } from "../daemon/tools.gen";
import type { View } from "../shell/view";
import { baseName, bytes } from "../ui/format";
import { Badge, Button, Dot, Empty, Loaded, Page, Problem, Row, Section, type Tone } from "../ui/parts";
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
  clear: ["Clear", "清除"],
  dismiss: ["Dismiss", "关闭"],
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
  lost: ["Interrupted", "已中断"],
  asks: ["It waits for an answer: {question}", "它在等待回答：{question}"],
});

type Service = ProcEntry & { project: string };

/** A folder's description of a stack. */
interface Stack {
  project: string;
  dir: string;
  /** When it was last saved. */
  changed?: string;
  workflows: string[];
  problem?: string;
}

const example = `[services.web]
command = "npm run dev"
port = 3000`;

const tones: Record<string, Tone> = { ready: "good", starting: "busy", restarting: "busy", stopping: "busy", failed: "bad", lost: "bad" };
const alive = ({ status }: Service) => tones[status] === "good" || tones[status] === "busy";

async function listServices(ended: boolean): Promise<Service[]> {
  const listed = await call("service_list", { ended });
  return listed.services.map((service) => ({ ...service, project: service.project ?? "" }));
}
const counted = live(() => listServices(false), { topics: ["services"], gap: 500 });
const measured = live(() => listServices(true), { topics: ["services"], every: 2000 });

async function stackIn(project: string, dir: string, changed?: string): Promise<Stack> {
  try {
    const { workflows } = await call("workflow_list", { cwd: dir }, { dir: project });
    return { project, dir, changed, workflows };
  } catch (cause) {
    return {
      project,
      dir,
      changed,
      workflows: [],
      problem: cause instanceof Fault && cause.code !== "NOT_FOUND" ? cause.message : undefined,
    };
  }
}

async function stacksOf(project: string): Promise<Stack[]> {
  const { folders } = await call("stack_folders", {}, { dir: project }).catch(() => ({ folders: [] }));
  const withTop = folders.some(({ dir }) => dir === project) ? folders : [{ dir: project, changed: undefined }, ...folders];
  const found = await Promise.all(withTop.map(({ dir, changed }) => stackIn(project, dir, changed)));
  return found.filter(({ workflows, problem }) => workflows.length || problem);
}

const localDirs = computed(() => JSON.stringify(workspaces.value.map(({ dir }) => dir).filter((dir) => !remotePlace(dir))));

/** One project after another, which keeps the page's calls few. */
async function listStacks(): Promise<Stack[]> {
  const found: Stack[] = [];
  for (const dir of JSON.parse(localDirs.peek()) as string[]) found.push(...(await stacksOf(dir)));
  return found;
}
const stacks = live(listStacks, { inputs: () => localDirs.value, every: 3000 });

const openLog = signal("");

function Body() {
  const described = stacks.data.value;
  const list = (all: Service[]) => {
    if (!described) return null;
    const shown = [...new Set([...described, ...all].map(({ project }) => project))];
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
        dir={dir}
        stacks={described.filter(({ project }) => project === dir)}
        services={all.filter(({ project }) => project === dir).sort((a, b) => a.name.localeCompare(b.name))}
      />
    ));
  };
  return (
    <Page title={t("title")} lead={t("lead")}>
      <Loaded from={measured}>{list}</Loaded>
    </Page>
  );
}

/** Tells one state of a project from the next: whether a description was saved, or a service started or cleared. */
const stateOf = (dir: string) =>
  JSON.stringify([
    stacks.data.value?.filter(({ project }) => project === dir).map(({ changed }) => changed),
    measured.data.value
      ?.filter(({ project }) => project === dir)
      .map(({ session_id }) => session_id)
      .sort(),
  ]);

/** Runs a workflow, and returns what went wrong, if anything did. */
async function bringUp({ project, dir }: Stack, name: string, onProgress: (line: string) => void): Promise<string> {
  try {
    const run = await call("workflow_run", { name, cwd: dir }, { dir: project, onProgress });
    const causes = run.steps.flatMap((step) => (step.why ? `${step.name}: ${step.why}` : []));
    return run.status === "failed" ? [...causes, run.body].join("\n").trim() : "";
  } catch (cause) {
    return cause instanceof Fault ? `${cause.message}\n${cause.body}`.trim() : String(cause);
  }
}

function Project({ dir, stacks: own, services }: { dir: string; stacks: Stack[]; services: Service[] }) {
  const [progress, setProgress] = useState("");
  // A failure is shown only for as long as the project stays as it failed.
  const [failure, setFailure] = useState<{ text: string; state: string }>();

  async function up(stack: Stack, name: string) {
    setFailure(undefined);
    const text = await bringUp(stack, name, setProgress);
    setProgress("");
    await Promise.all([measured.refresh(), stacks.refresh()]);
    if (text) setFailure({ text, state: stateOf(dir) });
  }

  const isUp = services.some(alive);
  const starters = (stack: Stack) =>
    stack.workflows.map((name) => (
      <Button
        key={name}
        look={isUp || own.length > 1 || stack.workflows.length > 1 ? "plain" : "primary"}
        icon={Play}
        label={t("up", { name })}
        onClick={() => up(stack, name)}
      />
    ));
  const actions = (
    <div class="cluster">
      {isUp && <Button icon={Square} label={t("stopAll")} onClick={() => call("process_stop", { workflow: "*" }, { dir })} />}
      {own.filter((stack) => stack.dir === dir).map(starters)}
    </div>
  );
  const below = own.filter((stack) => stack.dir !== dir && !stack.problem);
  return (
    <Section title={baseName(dir)} note={progress || dir} actions={actions}>
      {own.map(({ dir, problem }) => problem && <Problem key={dir} message={problem} />)}
      {failure?.state === stateOf(dir) && (
        <Problem message={failure.text}>
          <Button look="icon" icon={X} label={t("dismiss")} onClick={() => setFailure(undefined)} />
        </Problem>
      )}
      <div class="card">
        {below.map((stack) => (
          <Row key={stack.dir} title={stack.dir.slice(dir.length + 1)}>
            {starters(stack)}
          </Row>
        ))}
        {services.map((service) => (
          <ServiceRow key={service.name} service={service} />
        ))}
        {services.length === 0 && <p class="note">{t("down")}</p>}
      </div>
    </Section>
  );
}

/** On another device, localhost is not the machine that the service runs on. */
function Port({ port }: { port: number }) {
  if (proxied) return <span class="port">:{port}</span>;
  return (
    <a class="port" href={`http://localhost:${port}/`} target="_blank" rel="noopener noreferrer">
      :{port}
    </a>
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
    : [exit_code !== undefined && status !== "stopped" && t("exit", { code: exit_code })];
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
          {service.question && <p>{t("asks", { question: service.question })}</p>}
        </div>
        {service.ports.map((port) => (
          <Port key={port} port={port} />
        ))}
        <span class="facts">{facts.filter(Boolean).join(" · ")}</span>
        <Button
          look="quiet"
          icon={ScrollText}
          label={t("logs")}
          disabled={!session_id}
          onClick={() => (openLog.value = openLog.value === key ? "" : key)}
        />
        {/* A step that is done may have left a process behind. */}
        {alive(service) || service.memory_bytes ? (
          <Button
            key="stop"
            look="quiet"
            icon={Square}
            label={t("stop")}
            onClick={() => call("process_stop", { name }, { dir: project })}
          />
        ) : (
          <Button key="clear" look="quiet" icon={X} label={t("clear")} onClick={() => call("service_forget", { name }, { dir: project })} />
        )}
      </div>
      {openLog.value === key && session_id && <Log key={session_id} id={session_id} dir={project} />}
    </div>
  );
}

function Log({ id, dir }: { id: string; dir: string }) {
  const { element, screen } = useScreen(id, dir);
  const [finding, setFinding] = useState<object>();
  // A stray Ctrl+C in a log must not stop the service.
  if (screen) screen.terminal.options.disableStdin = true;
  return (
    <div class="log">
      <div class="screen" ref={element} />
      {finding && screen ? (
        <Finder terminal={screen.terminal} request={finding} onClose={() => setFinding(undefined)} />
      ) : (
        <Button look="icon" icon={Search} label={t("find")} onClick={() => setFinding({})} />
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
