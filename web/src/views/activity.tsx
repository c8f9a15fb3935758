import "./activity.css";
import { signal } from "@preact/signals";
import { Activity, ChevronRight, FileDiff, Redo2, Undo2 } from "lucide";
import { Fragment } from "preact";
import { useState } from "preact/hooks";
import { live } from "../daemon/live";
import { call, type Input } from "../daemon/socket";
import type { AuditEntry } from "../daemon/tools.gen";
import type { View } from "../shell/view";
import { clock, day, duration } from "../ui/format";
import { Badge, Button, Empty, Icon, Loaded, Page, Select, type Tone } from "../ui/parts";
import { useSteady } from "../ui/steady";
import { words } from "../ui/words";
import { Arguments, outcomeWords, subject } from "./calls";
import { showChanges } from "./changes/route";
import { type Change, isRedo, pathsOf } from "./changes/turns";
import { undoChange } from "./changes/undo";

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
  asked: [
    "This call ended while you were being asked, and did nothing. If the agent tried again after your answer, that is a later row.",
    "此调用在等待你答复期间已结束，未执行任何操作。如果智能体在你答复后重试，会显示为之后的另一条记录。",
  ],
  exit: ["Exit {code}", "退出码 {code}"],
  approved: ["Approved", "已批准"],
  destructive: ["Destructive", "破坏性"],
  undo: ["Undo", "撤销"],
  undone: ["Undone", "已撤销"],
  partly: ["Partly undone", "部分撤销"],
  redo: ["Redo", "重做"],
  redone: ["Redone", "已重做"],
  show: ["Show the change", "查看改动"],
  more: ["Show older", "显示更早的记录"],
  olderPage: ["These are older entries. The newest are not shown.", "以下是较早的记录，最新记录未显示。"],
  newer: ["Show newer", "显示较新的记录"],
  you: ["You", "你"],
});

type Entry = AuditEntry;

const pageSize = 100;
const unfiltered = { text: "", client: "", tool: "", outcome: "", since: "" };
const filters = signal(unfiltered);

/** The last entry of each page that the person has gone past. */
const passed = signal<string[]>([]);

/** The values that filters offer: all that have been seen, not only those now listed. */
const known = { client: new Set<string>(), tool: new Set<string>() };

const query = async (args: Input<"audit_query">) => (await call("audit_query", args)).entries;

const entries = live(
  async () => {
    const chosen = Object.fromEntries(Object.entries(filters.peek()).filter(([, value]) => value));
    // One more tells whether there are older ones.
    const found = await query({ ...chosen, before: passed.peek().at(-1), limit: pageSize + 1 });
    for (const entry of found) for (const name of ["client", "tool"] as const) if (entry[name]) known[name].add(entry[name]);
    return found;
  },
  { topics: ["audit"], inputs: () => [filters.value, passed.value], gap: 250 },
);

/** How the listed changes stand. One that history has dropped is missing. */
const changes = live(
  async () => {
    const undo_ids = entries.data.peek()?.flatMap(({ undo_id }) => undo_id ?? []) ?? [];
    const found = undo_ids.length ? (await call("undo_lookup", { undo_ids })).changes : [];
    return new Map(found.map((change) => [change.undo_id, change]));
  },
  { topics: ["history"], inputs: () => entries.data.value, gap: 250 },
);

function ChangeActions({ change, dir }: { change: Change; dir?: string }) {
  const { undo_id, action, state } = change;
  const redo = action === "undo" && !isRedo(change);
  const undo = () => undoChange({ dir, what: pathsOf(change), redo, refresh: changes.refresh }, undo_id);
  return (
    <>
      {state.endsWith("undone") && <Badge>{t(state !== "undone" ? "partly" : redo ? "redone" : "undone")}</Badge>}
      {dir && <Button look="icon" icon={FileDiff} label={t("show")} onClick={() => showChanges({ dir, undo_id })} />}
      {state !== "undone" && <Button icon={redo ? Redo2 : Undo2} label={t(redo ? "redo" : "undo")} onClick={undo} />}
    </>
  );
}

function verdict({ outcome, exit_code, consent, destructive }: Entry): [Tone, string] | undefined {
  if (exit_code && outcome !== "timed_out") return ["bad", t("exit", { code: exit_code })];
  if (outcome !== "ok") return [outcome === "started" || outcome === "CONSENT_PENDING" ? "plain" : "bad", outcomeWords.or(outcome)];
  if (consent) return ["good", t("approved")];
  return destructive ? ["plain", t("destructive")] : undefined;
}

function EntryRow({ entry }: { entry: Entry }) {
  const [open, setOpen] = useState(false);
  const [tone, label] = verdict(entry) ?? [];
  const change = changes.data.value?.get(entry.undo_id ?? "");
  return (
    <div class="happening" data-id={entry.id} data-tool={entry.tool}>
      <header>
        <button type="button" aria-expanded={open} onClick={() => setOpen(!open)}>
          <Icon of={ChevronRight} size={13} />
          <time>{clock(entry.time)}</time>
          <span class="clip who">{entry.via === "page" ? t("you") : entry.agent || entry.client || entry.via}</span>
          <span class="clip what">{change?.action === "undo" ? (isRedo(change) ? "redo" : "undo") : entry.tool}</span>
          <code class="clip spacer">{subject(entry, change?.path)}</code>
          {label && <Badge tone={tone}>{label}</Badge>}
        </button>
        {change && <ChangeActions change={change} dir={entry.project} />}
        <span class="took">{entry.duration_ms ? duration(entry.duration_ms) : ""}</span>
      </header>
      {open && (
        <div class="details">
          <p class="muted">{entry.project}</p>
          {entry.outcome === "CONSENT_PENDING" ? <p>{t("asked")}</p> : entry.message && <p>{entry.message}</p>}
          <Arguments of={entry} />
        </div>
      )}
    </div>
  );
}

function Filters() {
  void entries.data.value;
  function set(name: keyof typeof unfiltered, value: string) {
    passed.value = [];
    filters.value = { ...filters.value, [name]: value };
  }
  const choice = (name: "client" | "tool" | "outcome" | "since", values: Iterable<string>, text = (value: string) => t.or(value)) => (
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

function turnTo(pages: string[], button: HTMLElement): void {
  passed.value = pages;
  button.closest(".page")?.scrollTo(0, 0);
}

function Timeline({ latest }: { latest: Entry[] }) {
  const { shown, handlers } = useSteady(latest);
  const all = shown.slice(0, pageSize);
  const last = shown.length > pageSize ? all.at(-1) : undefined;
  if (all.length === 0 && Object.values(filters.value).some(Boolean)) {
    return (
      <Empty icon={Activity} title={t("noMatch")} text={t("noMatchText")}>
        <Button label={t("clear")} onClick={() => (filters.value = unfiltered)} />
      </Empty>
    );
  }
  if (all.length === 0 && passed.value.length === 0) return <Empty icon={Activity} title={t("none")} text={t("noneText")} />;
  const days = all.map(({ time }) => day(time));
  return (
    <>
      <div class="card timeline" {...handlers}>
        {all.map((entry, i) => (
          <Fragment key={entry.id}>
            {days[i] !== days[i - 1] && <h2>{days[i]}</h2>}
            <EntryRow entry={entry} />
          </Fragment>
        ))}
      </div>
      <div class="cluster">
        {last && <Button label={t("more")} onClick={(button) => turnTo([...passed.value, last.id], button)} />}
        {passed.value.length > 0 && <Button label={t("newer")} onClick={(button) => turnTo(passed.value.slice(0, -1), button)} />}
      </div>
    </>
  );
}

function Body() {
  return (
    <Page title={t("title")} lead={t("lead")}>
      <Filters />
      {passed.value.length > 0 && <p class="muted">{t("olderPage")}</p>}
      <Loaded from={entries}>{(all) => <Timeline latest={all} />}</Loaded>
    </Page>
  );
}

export const activity: View = { id: "activity", icon: Activity, title: () => t("title"), Body };
