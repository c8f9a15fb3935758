// The arithmetic of tabs and grids. Nothing here touches the page or the daemon.

import type { WorkspaceTab } from "../../daemon/tools.gen";

export const maxSide = 6;

export type Tab = WorkspaceTab;

export const capacity = (tab: Tab) => (tab.cols && tab.rows ? tab.cols * tab.rows : maxSide * maxSide);

export function shapeOf(tab: Tab): { cols: number; rows: number } {
  if (tab.cols && tab.rows) return { cols: tab.cols, rows: tab.rows };
  const n = Math.max(1, tab.sessions.length);
  const cols = Math.ceil(Math.sqrt(n));
  return { cols, rows: Math.ceil(n / cols) };
}

/** Stored shares count only while they fit the grid. */
export const sharesOf = (stored: number[] | undefined, count: number) =>
  stored?.length === count && stored.every((share) => share > 0) ? stored : Array<number>(count).fill(1);

export function newTab(others: Tab[]): Tab {
  return { id: String(Math.max(0, ...others.map((tab) => Number(tab.id) || 0)) + 1), sessions: [] };
}

/** Gives every session exactly one place: its stored one, or else the first free one. */
export function arrange(stored: Tab[], sessions: string[]): Tab[] {
  const unplaced = new Set(sessions);
  const tabs = stored.map((tab) => {
    let room = capacity(tab);
    return { ...tab, sessions: (tab.sessions ?? []).filter((id) => room > 0 && unplaced.delete(id) && room--) };
  });
  if (tabs.length === 0) tabs.push(newTab(tabs));
  for (const id of unplaced) {
    let tab = tabs.find((other) => other.sessions.length < capacity(other));
    if (!tab) {
      tab = newTab(tabs);
      tabs.push(tab);
    }
    tab.sessions.push(id);
  }
  return tabs;
}

/** Moves a session to the end of a tab. A full tab grows, or else passes it to a new one. */
export function move(tabs: Tab[], id: string, tabId: string): Tab[] {
  const rest = tabs.map((tab) => ({ ...tab, sessions: tab.sessions.filter((other) => other !== id) }));
  const target = rest.find((tab) => tab.id === tabId);
  if (!target || target.sessions.length >= maxSide * maxSide) return [...rest, { ...newTab(rest), sessions: [id] }];
  if (target.sessions.length >= capacity(target)) target.cols = target.rows = undefined;
  target.sessions.push(id);
  return rest;
}

export function swap(tabs: Tab[], a: string, b: string): Tab[] {
  return tabs.map((tab) => ({ ...tab, sessions: tab.sessions.map((id) => (id === a ? b : id === b ? a : id)) }));
}

export const change = (tabs: Tab[], tabId: string, fields: Partial<Tab>) =>
  tabs.map((tab) => (tab.id === tabId ? { ...tab, ...fields } : tab));
