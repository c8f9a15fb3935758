import type { IconNode } from "lucide";
import type { FunctionComponent } from "preact";
import type { Tone } from "../ui/parts";
import { mac, remembered } from "../ui/prefs";

/** One view, with all that it adds to the page. */
export interface View {
  id: string;
  /** The view whose entry in the sidebar it shares. */
  under?: string;
  icon: IconNode;
  title(): string;
  Body: FunctionComponent;
  /** A number beside the title. */
  badge?(): { count: number; tone: Tone };
  /** Shown whichever view is open: below the sidebar's entries, or over the page. */
  Side?: FunctionComponent;
  Float?: FunctionComponent;
  commands?(): Command[];
  /** What waits for the person here. */
  needs?(): Need[];
}

/** An entry of the command palette. */
export interface Command {
  label: string;
  icon: IconNode;
  note?: string;
  /** The KeyboardEvent.code that runs it, with Alt and Shift. */
  key?: string;
  run(): unknown;
}

/** Something that the person is told about once, and can jump to. */
export interface Need {
  /** Differs for each new need. */
  id: string;
  text: string;
  tone: Tone;
  /** The jump key visits lower ranks first. */
  rank: number;
  /** Whether the person has it before them already. */
  shown: boolean;
  go(): void;
}

export const currentView = remembered<string>("view", "terminals");

const keyNames: Record<string, string> = {
  ArrowLeft: "←",
  ArrowRight: "→",
  ArrowUp: "↑",
  ArrowDown: "↓",
  BracketLeft: "[",
  BracketRight: "]",
};

/** Spells a command's key for this keyboard. */
export const shortcut = (code: string) => (mac ? "⌥⇧" : "Alt+Shift+") + (keyNames[code] ?? code.replace(/^Key|^Digit/, ""));
