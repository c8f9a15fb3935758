// The small pieces that every view is made of. Their styles are in parts.css.
import "./parts.css";
import { useSignal } from "@preact/signals";
import { Check, CircleAlert, Copy, type IconNode } from "lucide";
import { type ComponentChildren, h } from "preact";
import { useState } from "preact/hooks";
import type { Live } from "../daemon/live";
import { attempt } from "./toast";
import { words } from "./words";

const t = words({ copy: ["Copy", "复制"], retry: ["Try again", "重试"] });

export type Tone = "plain" | "busy" | "good" | "attention" | "bad";

/** Whether a key belongs to an input method. WebKit ends the composition before its last key. */
export const composing = (event: KeyboardEvent) => event.isComposing || event.keyCode === 229;

export function Icon({ of, size = 16 }: { of: IconNode; size?: number }) {
  return (
    <svg class="icon" width={size} height={size} viewBox="0 0 24 24" aria-hidden="true">
      {of.map(([tag, attributes]) => h(tag, attributes))}
    </svg>
  );
}

interface ButtonProps {
  label: string;
  icon?: IconNode;
  /** "icon" shows the label only as a tooltip. */
  look?: "plain" | "primary" | "danger" | "quiet" | "icon";
  hint?: string;
  disabled?: boolean;
  /** While a returned promise is open the button is busy; its failure is shown. */
  onClick: (button: HTMLElement) => unknown;
}

export function Button({ label, icon, look = "plain", hint, disabled, onClick }: ButtonProps) {
  const busy = useSignal(false);
  async function press(button: HTMLElement) {
    if (busy.value) return;
    busy.value = true;
    await attempt(() => onClick(button));
    busy.value = false;
  }
  const tooltip = look === "icon" ? [label, hint].filter(Boolean).join("  ") : hint;
  return (
    <button
      type="button"
      class={`button ${look}`}
      aria-label={label}
      title={tooltip}
      aria-busy={busy.value}
      disabled={disabled}
      onClick={(event) => press(event.currentTarget)}
    >
      {icon && <Icon of={icon} size={15} />}
      {look !== "icon" && <span>{label}</span>}
    </button>
  );
}

export const Dot = ({ tone, label }: { tone: Tone; label?: string }) =>
  label ? <span class={`dot ${tone}`} title={label} role="img" aria-label={label} /> : <span class={`dot ${tone}`} />;

export const Badge = ({ tone = "plain", children }: { tone?: Tone; children: ComponentChildren }) => (
  <span class={`badge ${tone}`}>{children}</span>
);

export function Page({
  title,
  lead,
  wide,
  actions,
  children,
}: {
  title: string;
  lead: string;
  wide?: boolean;
  actions?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <div class={wide ? "page wide" : "page"}>
      <header>
        <div>
          <h1>{title}</h1>
          <p>{lead}</p>
        </div>
        {actions}
      </header>
      {children}
    </div>
  );
}

export function Section({
  title,
  note,
  actions,
  children,
}: {
  title: string;
  note?: string;
  actions?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="section">
      <header>
        <div>
          <h2>{title}</h2>
          {note && <p>{note}</p>}
        </div>
        {actions}
      </header>
      {children}
    </section>
  );
}

export function Empty({ icon, title, text, children }: { icon: IconNode; title: string; text: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <div class="empty-icon">
        <Icon of={icon} size={22} />
      </div>
      <h2>{title}</h2>
      <p>{text}</p>
      {children}
    </div>
  );
}

export function Problem({ message, children }: { message: string; children?: ComponentChildren }) {
  return (
    <div class="problem" role="alert">
      <Icon of={CircleAlert} />
      <p>{message}</p>
      {children}
    </div>
  );
}

/** Shows live state once it has come, and why not if it cannot. */
export function Loaded<T>({ from, children }: { from: Live<T>; children: (data: T) => ComponentChildren }) {
  const data = from.data.value;
  const error = from.error.value;
  return (
    <>
      {error && (
        <Problem message={error.message}>
          <Button label={t("retry")} onClick={from.refresh} />
        </Problem>
      )}
      {data !== undefined && children(data)}
    </>
  );
}

/** Text to take elsewhere, such as a command. */
export function Copyable({ text }: { text: string }) {
  const [copied, setCopied] = useState(false);
  return (
    <div class="copyable" onPointerLeave={() => setCopied(false)}>
      <code>{text}</code>
      <Button
        look="icon"
        icon={copied ? Check : Copy}
        label={t("copy")}
        onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(true))}
      />
    </div>
  );
}

interface ChoiceProps<T> {
  label: string;
  value: T;
  options: readonly (readonly [value: T, text: string])[];
  onChange: (value: T) => void;
}

export function Segmented<T extends string>({ label, value, options, onChange }: ChoiceProps<T>) {
  return (
    <fieldset class="segmented" aria-label={label}>
      {options.map(([option, text]) => (
        <button type="button" key={option} aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}

export function Select({ label, value, options, onChange }: ChoiceProps<string>) {
  return (
    <select aria-label={label} value={value} onChange={(event) => onChange(event.currentTarget.value)}>
      {options.map(([option, text]) => (
        <option key={option} value={option}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Switch({ label, on, onChange }: { label: string; on: boolean; onChange: (on: boolean) => unknown }) {
  return (
    <button type="button" class="switch" role="switch" aria-label={label} aria-checked={on} onClick={() => attempt(() => onChange(!on))} />
  );
}

/** A line of a card: what it is on the left, its controls on the right. */
export function Row({ title, note, children }: { title: ComponentChildren; note?: ComponentChildren; children?: ComponentChildren }) {
  return (
    <div class="row">
      <div class="row-text">
        <strong>{title}</strong>
        {note && <p>{note}</p>}
      </div>
      {children}
    </div>
  );
}
