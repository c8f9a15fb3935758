import { computed, signal } from "@preact/signals";
import { SendHorizontal } from "lucide";
import { live } from "../../daemon/live";
import { call, remotePlace } from "../../daemon/socket";
import { baseName } from "../../ui/format";
import { Button, composing, Dot, Select } from "../../ui/parts";
import { drafted, remembered } from "../../ui/prefs";
import { attempt } from "../../ui/toast";
import { agentKinds, occupied, sessions } from "../terminals/sessions";
import { taskDir, workspaces } from "../terminals/workspaces";
import { type Card, cards, listing } from "./cards";
import { t } from "./words";

const draft = drafted("task");
const chosenKind = remembered<string>("taskKind", "");
const wantsWorktree = remembered<boolean>("taskWorktree", true);

/** The project that was picked, which holds while the same workspace is open. */
const picked = signal<{ dir: string; over?: string }>();

/** A card's worktree stands for the project that it came from, so that one task does not build on another by mistake. */
const homeOf = (dir: string) =>
  cards.value.find(({ folder, worktree }) => (folder ? folder === dir : worktree === baseName(dir)))?.project ?? dir;
const projects = computed(() => [...new Set(workspaces.value.map(({ dir }) => homeOf(dir)))].filter((dir) => !remotePlace(dir)));
const project = computed(() => {
  const open = taskDir.value;
  return picked.value && picked.value.over === open ? picked.value.dir : open ? homeOf(open) : projects.value[0];
});

const kinds = computed(() => (agentKinds.data.value ?? []).filter(({ installed }) => installed));
const kind = computed(() => (!agentKinds.data.value || kinds.value.some(({ name }) => name === chosenKind.value) ? chosenKind.value : ""));

const outsideGit = live(
  () =>
    call("worktree_list", {}, { dir: project.peek() }).then(
      () => false,
      () => true,
    ),
  { inputs: () => project.value },
);
const worktree = computed(() => kind.value !== "" && wantsWorktree.value && !outsideGit.data.value);

async function add(start: boolean): Promise<void> {
  const text = draft.value.trim();
  if (!text) return;
  // Browsers allow this question only in answer to a click or a key.
  if (kind.value && "Notification" in window) void Notification.requestPermission();
  draft.value = "";
  const options = { dir: project.value };
  try {
    if (start && !kind.value) await call("task_send", { text }, options);
    else await call("card_add", { text, kind: kind.value, worktree: worktree.value, start }, options);
  } catch (cause) {
    draft.value = [text, draft.value].join("\n").trim();
    throw cause;
  }
}

/** Takes a card that has not started back into the box. */
export async function edit(card: Card): Promise<void> {
  await call("card_remove", { card_id: card.card_id });
  draft.value = [draft.value, card.text].join("\n").trim();
  chosenKind.value = card.kind ?? "";
  if (card.kind) wantsWorktree.value = Boolean(card.worktree);
  if (card.project) picked.value = { dir: card.project, over: taskDir.value };
  document.querySelector<HTMLElement>(".composer textarea")?.focus();
}

/** A box in which Enter sends. */
export function TextBox({ label, text, onSend }: { label: string; text: { value: string }; onSend: () => unknown }) {
  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" || event.shiftKey || composing(event)) return;
    event.preventDefault();
    void attempt(onSend);
  }
  return (
    <textarea
      aria-label={label}
      placeholder={label}
      value={text.value}
      onInput={(event) => (text.value = event.currentTarget.value)}
      onKeyDown={onKeyDown}
    />
  );
}

/** Who would take a task that names no agent. */
function Takers() {
  const { agent_waiting, agent_online } = listing.data.value ?? {};
  // An agent that was started for a task works without listening.
  const busy = agent_online || cards.value.some(({ turns }) => turns.some(({ state, sender }) => state === "working" && !sender));
  const startedForOne = (id: string) => cards.value.some(({ turns }) => turns[0]?.sender && turns[0].terminal === id);
  const inTerminal = sessions.value.some((s) => s.agent && occupied(s) && s.project === project.value && !startedForOne(s.session_id));
  const state = agent_waiting ? "waiting" : busy ? "online" : inTerminal ? "inTerminal" : "offline";
  return (
    <p class="takers muted">
      <Dot tone={state === "offline" ? "plain" : state === "online" ? "busy" : "good"} />
      {t(state)}
    </p>
  );
}

export function Composer() {
  const empty = !draft.value.trim();
  const dir = project.value;
  return (
    <div class="card composer">
      <TextBox label={t("placeholder")} text={draft} onSend={() => add(true)} />
      <footer class="cluster">
        {dir && (
          <Select
            label={t("project")}
            value={dir}
            options={[...new Set([...projects.value, dir])].map((each) => [each, baseName(each)] as const)}
            onChange={(each) => (picked.value = { dir: each, over: taskDir.value })}
          />
        )}
        <Select
          label={t("agent")}
          value={kind.value}
          options={[["", t("anyAgent")], ...kinds.value.map(({ name, title }) => [name, title] as const)]}
          onChange={(name) => (chosenKind.value = name)}
        />
        {kind.value ? (
          <label class="own-worktree">
            <input
              type="checkbox"
              checked={worktree.value}
              disabled={outsideGit.data.value}
              onChange={(event) => (wantsWorktree.value = event.currentTarget.checked)}
            />
            {t("ownWorktree")}
          </label>
        ) : (
          <Takers />
        )}
        <div class="cluster sending">
          <Button label={t("later")} disabled={empty} onClick={() => add(false)} />
          <Button look="primary" icon={SendHorizontal} label={t("send")} disabled={empty} onClick={() => add(true)} />
        </div>
      </footer>
    </div>
  );
}
