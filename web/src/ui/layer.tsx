// Dialogs and menus. One is open at a time, as a native modal dialog, which
// traps the focus, closes on Escape and gives the focus back.
import "./layer.css";
import { signal, useSignal } from "@preact/signals";
import type { IconNode } from "lucide";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { Button, Icon, Problem } from "./parts";
import { attempt } from "./toast";
import { words } from "./words";

const t = words({ cancel: ["Cancel", "取消"], done: ["Done", "完成"] });

interface Shown {
  kind: "dialog" | "menu" | "palette";
  label: string;
  body: ComponentChildren;
  anchor?: HTMLElement;
  /** It holds typed text or a secret, so a click beside it does not close it. */
  precious?: boolean;
}

const shown = signal<(Shown & { key: number }) | undefined>(undefined);
let opened = 0;

export const layerOpen = () => shown.value !== undefined;

export function openLayer(layer: Shown): void {
  shown.value = { ...layer, key: ++opened };
}

export function closeLayer(): void {
  document.querySelector<HTMLDialogElement>("dialog[data-layer]")?.close();
  shown.value = undefined;
}

export function Layer() {
  const layer = shown.value;
  return layer ? <Modal {...layer} key={layer.key} /> : null;
}

function Modal({ kind, label, body, anchor, precious }: Shown) {
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector("input")?.select();
    if (!element || !anchor) return;
    const at = anchor.getBoundingClientRect();
    const within = (start: number, size: number, room: number) => `${Math.max(8, Math.min(start, room - size - 8))}px`;
    element.style.left = within(at.left > innerWidth / 2 ? at.right - element.offsetWidth : at.left, element.offsetWidth, innerWidth);
    element.style.top = within(at.bottom + 4, element.offsetHeight, innerHeight);
  }, []);
  return (
    <dialog
      ref={dialog}
      class={kind}
      data-layer
      aria-label={label}
      onCancel={closeLayer}
      onMouseDown={(event) => event.target === dialog.current && !precious && closeLayer()}
      onKeyDown={kind === "menu" ? stepThrough : undefined}
    >
      <div>{body}</div>
    </dialog>
  );
}

function stepThrough(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const items = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>("button:enabled")];
  items.at((items.indexOf(document.activeElement as HTMLElement) + step) % items.length)?.focus();
}

export interface MenuItem {
  label: string;
  icon?: IconNode;
  hint?: string;
  danger?: boolean;
  disabled?: boolean;
  run: () => unknown;
}

/** Opens a menu under a button. A string is a heading, and an empty one a rule. */
export function openMenu(anchor: HTMLElement, items: (MenuItem | string)[]): void {
  const entry = (item: MenuItem | string) =>
    typeof item === "string" ? (
      <h3 role="presentation">{item}</h3>
    ) : (
      <button
        type="button"
        role="menuitem"
        class={item.danger ? "danger" : ""}
        disabled={item.disabled}
        onClick={() => {
          closeLayer();
          void attempt(item.run);
        }}
      >
        {item.icon && <Icon of={item.icon} size={15} />}
        <span>{item.label}</span>
        {item.hint && <small>{item.hint}</small>}
      </button>
    );
  openLayer({ kind: "menu", label: anchor.ariaLabel ?? "", anchor, body: <div role="menu">{items.map(entry)}</div> });
}

interface Question {
  title: string;
  text?: string;
  /** The label of the button that does it. */
  verb: string;
  danger?: boolean;
  /** What the person should see before they answer. */
  details?: ComponentChildren;
  fields?: ComponentChildren;
  /** If it throws, the dialog stays open and says why. */
  run: (field: (name: string) => string) => unknown;
}

/** Asks for a confirmation, or for the values of some Fields. */
export function ask(question: Question): void {
  openLayer({ kind: "dialog", label: question.title, precious: Boolean(question.fields), body: <Form {...question} /> });
}

/** Shows something that is to be taken elsewhere, such as a secret. */
export function present(title: string, text: string, content: ComponentChildren): void {
  const body = (
    <form>
      <h2>{title}</h2>
      <p>{text}</p>
      {content}
      <footer>
        <Button look="primary" label={t("done")} onClick={closeLayer} />
      </footer>
    </form>
  );
  openLayer({ kind: "dialog", label: title, precious: true, body });
}

function Form({ title, text, verb, danger, details, fields, run }: Question) {
  const [problem, setProblem] = useState("");
  const busy = useSignal(false);
  async function submit(form: HTMLFormElement) {
    const values = new FormData(form);
    const mine = opened;
    busy.value = true;
    try {
      await run((name) => String(values.get(name) ?? "").trim());
      if (opened === mine) closeLayer();
    } catch (cause) {
      setProblem(cause instanceof Error ? cause.message : String(cause));
    }
    busy.value = false;
  }
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        if (!busy.value) void submit(event.currentTarget);
      }}
    >
      <h2>{title}</h2>
      {text && <p>{text}</p>}
      {details}
      {fields}
      {problem && <Problem message={problem} />}
      <footer>
        <Button label={t("cancel")} onClick={closeLayer} />
        <button type="submit" class={`button ${danger ? "danger" : "primary"}`} aria-busy={busy.value} autofocus={!fields}>
          {verb}
        </button>
      </footer>
    </form>
  );
}

export function Field({
  label,
  name,
  value,
  placeholder,
  optional,
}: {
  label: string;
  name: string;
  value?: string;
  placeholder?: string;
  optional?: boolean;
}) {
  return (
    <label class="field">
      {label}
      <input name={name} defaultValue={value} placeholder={placeholder} required={!optional} autocomplete="off" spellcheck={false} />
    </label>
  );
}
