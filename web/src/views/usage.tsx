import type { AuditToolStats } from "../daemon/tools.gen";
import "./usage.css";
import { signal } from "@preact/signals";
import { ChartBar } from "lucide";
import { live } from "../daemon/live";
import { call } from "../daemon/socket";
import type { View } from "../shell/view";
import { count, duration } from "../ui/format";
import { Empty, Loaded, Page, Segmented } from "../ui/parts";
import { words } from "../ui/words";

const t = words({
  title: ["Usage", "用量"],
  lead: ["How often each tool is called, how often it fails and how long it takes.", "各工具的调用次数、失败次数与耗时。"],
  none: ["No calls in this period", "此时段内没有调用"],
  noneText: ["The charts fill in as agents use Deskrig's tools.", "智能体使用 Deskrig 的工具后，这里会显示图表。"],
  period: ["Period", "时段"],
  "1h": ["Hour", "1 小时"],
  "24h": ["Day", "1 天"],
  "168h": ["Week", "1 周"],
  tool: ["Tool", "工具"],
  calls: ["Calls", "调用"],
  failures: ["Failures", "失败"],
  success: ["Success rate", "成功率"],
  tools: ["Tools used", "用到的工具"],
  latency: ["Median to 95th percentile", "耗时：中位数至 P95"],
});

type ToolStats = AuditToolStats;

const periods = ["1h", "24h", "168h"] as const;
const period = signal<(typeof periods)[number]>("24h");

const stats = live(async () => (await call("audit_stats", { since: period.peek() })).tools, { inputs: () => period.value, every: 3000 });

/** Latency spans 0.1 ms to 100 s, so its axis is logarithmic: six powers of ten. */
const onAxis = (ms: number) => (100 * Math.min(6, Math.max(0, Math.log10(ms) + 1))) / 6;

function Charts({ tools }: { tools: ToolStats[] }) {
  const calls = tools.reduce((sum, tool) => sum + tool.calls, 0);
  const failures = tools.reduce((sum, tool) => sum + tool.failures, 0);
  const most = Math.max(...tools.map((tool) => tool.calls));
  const totals = {
    calls: count(calls),
    failures: count(failures),
    success: `${Math.floor(1000 * (1 - failures / calls)) / 10}%`,
    tools: count(tools.length),
  };
  return (
    <>
      <dl class="totals">
        {Object.entries(totals).map(([name, value]) => (
          <div class="card" key={name}>
            <dt>{t.or(name)}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <div class="card charts">
        <table>
          <thead>
            <tr>
              <th>{t("tool")}</th>
              <th colSpan={2}>{t("calls")}</th>
              <th class="number">{t("failures")}</th>
              <th colSpan={2}>{t("latency")}</th>
            </tr>
          </thead>
          <tbody>
            {tools
              .toSorted((a, b) => b.calls - a.calls)
              .map((tool) => (
                <ToolRow key={tool.tool} {...tool} most={most} />
              ))}
          </tbody>
          <tfoot aria-hidden="true">
            <tr>
              <td colSpan={4} />
              <td class="plot">
                <div class="axis">
                  {["0.1 ms", "10 ms", "1 s", "100 s"].map((tick) => (
                    <span>{tick}</span>
                  ))}
                </div>
              </td>
            </tr>
          </tfoot>
        </table>
      </div>
    </>
  );
}

function ToolRow({ tool, calls, failures, p50_ms, p95_ms, most }: ToolStats & { most: number }) {
  return (
    <tr>
      <th scope="row" title={tool}>
        {tool}
      </th>
      <td class="plot">
        <div class="bar" style={{ width: `${(100 * calls) / most}%` }}>
          {failures > 0 && <div style={{ width: `${(100 * failures) / calls}%` }} />}
        </div>
      </td>
      <td class="number">{count(calls)}</td>
      <td class="number" data-failing={failures > 0}>
        {count(failures)}
      </td>
      <td class="plot">
        <div class="track">
          <div class="range" style={{ left: `${onAxis(p50_ms)}%`, width: `${onAxis(p95_ms) - onAxis(p50_ms)}%` }} />
        </div>
      </td>
      <td class="number">
        {duration(p50_ms)} <span class="muted">– {duration(p95_ms)}</span>
      </td>
    </tr>
  );
}

function Body() {
  const picker = (
    <Segmented
      label={t("period")}
      value={period.value}
      options={periods.map((one) => [one, t(one)])}
      onChange={(one) => (period.value = one)}
    />
  );
  return (
    <Page title={t("title")} lead={t("lead")} actions={picker}>
      <Loaded from={stats}>
        {(tools) => (tools.length ? <Charts tools={tools} /> : <Empty icon={ChartBar} title={t("none")} text={t("noneText")} />)}
      </Loaded>
    </Page>
  );
}

export const usage: View = { id: "usage", under: "activity", icon: ChartBar, title: () => t("title"), Body };
