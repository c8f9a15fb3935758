import { Copy, MessageSquare, Pencil, Send, Trash2 } from "lucide";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { live } from "../../daemon/live";
import { call, type Input, type Output } from "../../daemon/socket";
import { visible } from "../../ui/format";
import { Badge, Button, composing, Icon, Select } from "../../ui/parts";
import { toast } from "../../ui/toast";
import { closeNote, editNote, focusWanted, type Note, notes, promptOf, removeNotes, setTyped, textOf, typed } from "./notes";
import { t } from "./words";

/** Gives the keyboard back to the lines, from something that is about to go. */
const leave = (from: Element) => from.closest<HTMLElement>("[tabindex]")?.focus({ preventScroll: true });

function Editor({ note }: { note: Note }) {
  const field = useRef<HTMLTextAreaElement>(null);
  useLayoutEffect(() => {
    if (focusWanted.id !== note.id) return;
    focusWanted.id = "";
    field.current?.focus();
  }, [note.id]);
  function close(from: Element, text: string): void {
    leave(from);
    closeNote(note, text);
  }
  function onKeyDown(event: KeyboardEvent): void {
    const submits = event.key === "Enter" && (event.ctrlKey || event.metaKey);
    // Escape keeps what is typed, too.
    if (composing(event) || !(submits || event.key === "Escape")) return;
    event.preventDefault();
    close(event.currentTarget as Element, textOf(note));
  }
  return (
    <div class="comment comment-editor">
      <small class="clip">{note.place}</small>
      <textarea
        ref={field}
        rows={3}
        aria-label={t("commentOn", { place: note.place })}
        placeholder={t("placeholder")}
        value={typed.value[note.id] ?? note.text}
        onInput={(event) => setTyped({ ...typed.value, [note.id]: event.currentTarget.value })}
        onKeyDown={onKeyDown}
      />
      <footer>
        <Button label={t("cancel")} onClick={(button) => close(button, note.text)} />
        <Button look="primary" label={t("addComment")} disabled={!textOf(note)} onClick={(button) => close(button, textOf(note))} />
      </footer>
    </div>
  );
}

/** An outdated comment's line is no longer in the diff, so it shows the lines that it was written on. */
export function Comment({ note, outdated }: { note: Note; outdated?: boolean }) {
  function remove(button: Element): void {
    leave(button);
    removeNotes([note]);
  }
  return note.editing ? (
    <Editor note={note} />
  ) : (
    <div class="comment">
      <header>
        <small class="clip spacer">{note.place}</small>
        {outdated && <Badge>{t("outdated")}</Badge>}
        <Button look="icon" icon={Pencil} label={t("edit")} onClick={() => editNote(note)} />
        <Button look="icon" icon={Trash2} label={t("remove")} onClick={remove} />
      </header>
      {outdated && <pre class="code">{visible(note.quote)}</pre>}
      <p>{note.text}</p>
    </div>
  );
}

const agents = live(() => call("agent_list"), { topics: ["agents"], gap: 250 });

interface Recipient {
  label: string;
  args: Pick<Input<"agent_run">, "agent" | "kind">;
}

/** Who made the changes, as far as that is known. */
export interface Author {
  name?: string;
  client?: string;
}

const isWithin = (root: string, path: string) => path === root || path.startsWith(`${root}/`) || path.startsWith(`${root}\\`);

/** The author comes first; or if it has gone, a new one of its kind. Names are used again, so only agents in the folder count. */
function recipientsOf({ agents: all, kinds }: Output<"agent_list">, root: string, author: Author): Recipient[] {
  const here = all.filter(({ folder, kind, session_id }) => kind && session_id && isWithin(root, folder));
  const running = here.toSorted((a, b) => a.folder.length - b.folder.length).map(({ name }) => ({ label: name, args: { agent: name } }));
  const fresh = kinds.map((kind) => ({ label: t("newAgent", { kind }), args: { kind } }));
  const recipients: Recipient[] = [...running, ...fresh];
  const authorsKind = author.name?.replace(/-\d+$/, "");
  const first =
    running.find(({ args }) => args.agent === author.name) ??
    fresh.find(({ args }) => args.kind === authorsKind || args.kind === author.client);
  return first ? [first, ...recipients.filter((other) => other !== first)] : recipients;
}

export function CommentBar({ about, root, author }: { about: string; root: string; author: Author }) {
  const [chosen, setChosen] = useState("");
  const ready = notes.value.filter((note) => note.about === about && textOf(note));
  if (ready.length === 0) return null;
  const listing = agents.data.value;
  const recipients = listing ? recipientsOf(listing, root, author) : [];
  const to = recipients.find(({ label }) => label === chosen) ?? recipients[0];

  async function send(): Promise<void> {
    const { agent, status, body } = await call("agent_run", { ...to?.args, prompt: promptOf(root, ready), wait: 0 }, { dir: root });
    if (status === "failed") throw new Error(body);
    removeNotes(ready);
    toast({ tone: "good", text: t("sent", { agent: agent || (to?.label ?? "") }) });
  }
  async function copy(): Promise<void> {
    await navigator.clipboard.writeText(promptOf(root, ready));
    toast({ tone: "good", text: t("copied") });
  }
  return (
    <footer class="comment-bar">
      <Icon of={MessageSquare} />
      <strong class="spacer">{ready.length === 1 ? t("oneComment") : t("nComments", { n: ready.length })}</strong>
      {listing && !to && <span class="muted">{t("nobody")}</span>}
      <Button look="icon" icon={Copy} label={t("copy")} onClick={copy} />
      {to && (
        <Select label={t("recipient")} value={to.label} options={recipients.map(({ label }) => [label, label])} onChange={setChosen} />
      )}
      {to && <Button key={to.label} look="primary" icon={Send} label={t("send")} onClick={send} />}
    </footer>
  );
}
