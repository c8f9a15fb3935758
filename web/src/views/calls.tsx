// A recorded call, in the person's words.
import type { AuditEntry } from "../daemon/tools.gen";
import { Diff, replacementLines } from "../ui/diff";
import { visible } from "../ui/format";
import { words } from "../ui/words";

const t = words({ more: ["{first} and {n} more", "{first} 及另外 {n} 项"] });

export const outcomeWords = words({
  started: ["No result yet", "尚无结果"],
  failed: ["Failed", "失败"],
  timed_out: ["Timed out", "已超时"],
  FAILED: ["Failed", "失败"],
  ALREADY_EXISTS: ["Exists already", "已存在"],
  AMBIGUOUS: ["Matched several places", "匹配到多处"],
  BUSY: ["Busy", "正忙"],
  CANCELLED: ["Cancelled", "已取消"],
  CONFLICT: ["Changed meanwhile", "发生冲突"],
  CONSENT_DENIED: ["Denied", "已拒绝"],
  CONSENT_PENDING: ["Asked you", "已向你询问"],
  CONSENT_UNAVAILABLE: ["Nobody to ask", "无人可询问"],
  INTERNAL: ["A fault in Deskrig", "Deskrig 内部错误"],
  INVALID_ARGUMENT: ["Wrong arguments", "参数有误"],
  IS_DIRECTORY: ["It is a folder", "目标是文件夹"],
  NOT_FOUND: ["Not found", "未找到"],
  NOT_OWNED: ["Not Deskrig's own", "不属于 Deskrig"],
  NOT_READY: ["Did not become ready", "未能就绪"],
  NO_MATCH: ["Text not found", "未找到文本"],
  OUTCOME_UNKNOWN: ["Outcome unknown", "结果未知"],
  PERMISSION_DENIED: ["No permission", "没有权限"],
  POLICY_DENIED: ["Blocked", "已拦截"],
  PORT_IN_USE: ["Port in use", "端口被占用"],
  TOO_LARGE: ["Too large", "内容过大"],
  UNAVAILABLE: ["Not available", "不可用"],
});

/** What a call was about. One that gave only an id, such as a deletion by its plan, is named by what it changed. */
export function subject({ arguments: args = {}, project, paths = [], more_paths = 0 }: AuditEntry, changed?: string): string {
  const short = (text: unknown) => (typeof text === "string" && text.startsWith(`${project}/`) ? text.slice(project.length + 1) : text);
  const [first] = paths;
  const others = paths.length - 1 + more_paths;
  const candidates = [
    args.from && `${short(args.from)} → ${short(args.to)}`,
    args.command ?? (Array.isArray(args.words) && args.words.join(" ")),
    args.glob && [short(args.path), args.glob].filter(Boolean).join("/"),
    ...["path", "name", "prompt", "text", "message", "workflow", "session_id"].map((name) => short(args[name])),
    first && (others ? t("more", { first, n: others }) : first),
    short(changed),
  ];
  return visible(candidates.find((text): text is string => typeof text === "string" && text !== "") ?? "");
}

interface Edit {
  old: string;
  new: string;
  path?: string;
}

const isEdit = (value: unknown): value is Edit =>
  typeof (value as Partial<Edit> | null)?.old === "string" && typeof (value as Edit).new === "string";

function Value({ of }: { of: unknown }) {
  if (isEdit(of)) {
    const header = of.path ? [{ kind: "header" as const, text: visible(of.path) }] : [];
    return <Diff lines={[...header, ...replacementLines(visible(of.old), visible(of.new))]} />;
  }
  if (Array.isArray(of) && of.some(isEdit)) return of.map((item) => <Value of={item} />);
  const text = visible(typeof of === "string" ? of : JSON.stringify(of));
  return text.includes("\n") ? <pre class="code">{text.trimEnd()}</pre> : <code>{text}</code>;
}

export function Arguments({ of }: { of: AuditEntry }) {
  return (
    <dl>
      {Object.entries(of.arguments ?? {}).flatMap(([name, value]) => [
        <dt>{name}</dt>,
        <dd>
          <Value of={value} />
        </dd>,
      ])}
    </dl>
  );
}
