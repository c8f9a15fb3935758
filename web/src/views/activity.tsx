import type { AuditEntry } from "../daemon/tools.gen";
import "./activity.css";
import { signal } from "@preact/signals";
import { Activity, ChevronRight, Undo2 } from "lucide";
import { Fragment } from "preact";
import { useState } from "preact/hooks";
import { live } from "../daemon/live";
import { call, type Input } from "../daemon/socket";
import type { View } from "../shell/view";
import { clock, day, duration, visible } from "../ui/format";
import { Badge, Button, Empty, Icon, Loaded, Page, Select, type Tone } from "../ui/parts";
import { toast } from "../ui/toast";
import { words } from "../ui/words";

const t = words({
  title: ["Activity", "活动"],
  lead: ["Every command, change and refusal, newest first.", "所有命令、改动与拒绝记录，最新的在前。"],
  none: ["Nothing has happened yet", "还没有活动"],
  noneText: [
    "What agents run and change is recorded here, and changes to files can be undone.",
    "智能体运行的命令和做出的改动都会记录在这里，文件改动可以撤销。",
  ],
  noMatch: ["Nothing matches", "没有匹配的记录"],
  noMatchText: ["Try other words, or a longer time.", "换个关键词，或扩大时间范围。"],
  clear: ["Clear the filters", "清除筛选"],
  search: ["Search commands and paths", "搜索命令和路径"],
  client: ["All clients", "所有客户端"],
  tool: ["All tools", "所有工具"],
  outcome: ["All outcomes", "所有结果"],
  since: ["Any time", "任何时间"],
  "1h": ["Last hour", "最近 1 小时"],
  "24h": ["Last 24 hours", "最近 24 小时"],
  "168h": ["Last 7 days", "最近 7 天"],
  ok: ["Succeeded", "成功"],
  failed: ["Failed", "失败"],
  refused: ["Refused", "被拒"],
  started: ["No result yet", "尚无结果"],
  POLICY_DENIED: ["Blocked", "已拦截"],
  CONSENT_DENIED: ["Denied", "已拒绝"],
  CONSENT_PENDING: ["Not answered", "未答复"],
  CONSENT_UNAVAILABLE: ["Nobody to ask", "无人可询问"],
  exit: ["Exit {code}", "退出码 {code}"],
  approved: ["Approved", "已批准"],
  destructive: ["Destructive", "破坏性"],
  undo: ["Undo", "撤销"],
  undone: ["Undone", "已撤销"],
  undid: ["The change has been undone.", "改动已撤销。"],
  more: ["Show older", "显示更早的记录"],
  you: ["You", "你"],
});

type Entry = AuditEntry;

const pageSize = 100;
const maxShown = 1000;
const unfiltered = { text: "", client: "", tool: "", outcome: "", since: "" };
const filters = signal(unfiltered);
const limit = signal(pageSize);

/** The values that filters offer: all that have been seen, not only those now listed. */
const known = { client: new Set<string>(), tool: new Set<string>() };

const query = async (args: Input<"audit_query">) => (await call("audit_query", args)).entries;

const entries = live(
  async () => {
    const found = await query({ ...Object.fromEntries(Object.entries(filters.peek()).filter(([, value]) => value)), limit: limit.peek() });
    for (const entry of found) for (const name of ["client", "tool"] as const) if (entry[name]) known[name].add(entry[name]);
    return found;
  },
  { topics: ["audit"], inputs: () => [filters.value, limit.value], gap: 250 },
);

const undone = live(
  async () => {
    const { changes } = await call("undo_list", { all: true, count: maxShown });
    return new Set(changes?.filter(({ state }) => state === "undone").map(({ undo_id }) => undo_id));
  },
  { topics: ["audit"], gap: 1000 },
);

/** The argument that tells most about a call. */
function subject({ arguments: given, project }: Entry): string {
  const args = given ?? {};
  const text = args.from
    ? `${args.from} → ${args.to}`
    : ["command", "path", "name", "text", "message", "workflow", "session_id"].map((name) => args[name]).find(Boolean);
  return typeof text === "string" ? visible(text.startsWith(`${project}/`) ? text.slice(project.length + 1) : text) : "";
}

function verdict({ outcome, exit_code, consent, destructive }: Entry): [Tone, string] | undefined {
  if (outcome !== "ok") return [outcome === "started" ? "plain" : "bad", t.or(outcome)];
  if (exit_code) return ["bad", t("exit", { code: exit_code })];
  if (consent) return ["good", t("approved")];
  return destructive ? ["plain", t("destructive")] : undefined;
}

function EntryRow({ entry }: { entry: Entry }) {
  const [open, setOpen] = useState(false);
  const [tone, label] = verdict(entry) ?? [];
  async function undo() {
    await call("undo", { undo_id: entry.undo_id }, { dir: entry.project });
    toast({ tone: "good", text: t("undid") });
    await undone.refresh();
  }
  return (
    <div class="happening" data-tool={entry.tool}>
      <header>
        <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
          <Icon of={ChevronRight} size={13} />
          <time>{clock(entry.time)}</time>
          <span class="clip who">{entry.via === "page" ? t("you") : entry.client || entry.via}</span>
          <span class="clip what">{entry.tool}</span>
          <code class="clip spacer">{subject(entry)}</code>
          {label && <Badge tone={tone}>{label}</Badge>}
        </button>
        {entry.undo_id &&
          (undone.data.value?.has(entry.undo_id) ? <Badge>{t("undone")}</Badge> : <Button icon={Undo2} label={t("undo")} onClick={undo} />)}
        <span class="took">{entry.duration_ms !== undefined && duration(entry.duration_ms)}</span>
      </header>
      {open && (
        <div class="details">
          <p class="muted">{entry.project}</p>
          {entry.message && <p>{entry.message}</p>}
          <pre class="code">{visible(JSON.stringify(entry.arguments ?? {}, null, 2))}</pre>
        </div>
      )}
    </div>
  );
}

function Filters() {
  void entries.data.value;
  function set(name: keyof typeof unfiltered, value: string) {
    limit.value = pageSize;
    filters.value = { ...filters.value, [name]: value };
  }
  const choice = (name: "client" | "tool" | "outcome" | "since", values: Iterable<string>, text = t.or) => (
    <Select
      label={t(name)}
      value={filters.value[name]}
      options={[["", t(name)], ...[...values].map((value) => [value, text(value)] as const)]}
      onChange={(value) => set(name, value)}
    />
  );
  return (
    <div class="cluster filters">
      <input
        type="search"
        aria-label={t("search")}
        placeholder={t("search")}
        value={filters.value.text}
        onInput={(event) => set("text", event.currentTarget.value)}
      />
      {choice("client", [...known.client].sort(), String)}
      {choice("tool", [...known.tool].sort(), String)}
      {choice("outcome", ["ok", "failed", "refused"])}
      {choice("since", ["1h", "24h", "168h"])}
    </div>
  );
}

function Timeline({ all }: { all: Entry[] }) {
  if (all.length === 0 && Object.values(filters.value).some(Boolean)) {
    return (
      <Empty icon={Activity} title={t("noMatch")} text={t("noMatchText")}>
        <Button label={t("clear")} onClick={() => (filters.value = unfiltered)} />
      </Empty>
    );
  }
  if (all.length === 0) return <Empty icon={Activity} title={t("none")} text={t("noneText")} />;
  const days = all.map(({ time }) => day(time));
  return (
    <>
      <div class="card timeline">
        {all.map((entry, i) => (
          <Fragment key={entry.id}>
            {days[i] !== days[i - 1] && <h2>{days[i]}</h2>}
            <EntryRow entry={entry} />
          </Fragment>
        ))}
      </div>
      {all.length >= limit.value && limit.value < maxShown && <Button label={t("more")} onClick={() => (limit.value += pageSize)} />}
    </>
  );
}

function Body() {
  return (
    <Page title={t("title")} lead={t("lead")}>
      <Filters />
      <Loaded from={entries}>{(all) => <Timeline all={all} />}</Loaded>
    </Page>
  );
}

export const activity: View = { id: "activity", icon: Activity, title: () => t("title"), Body };
