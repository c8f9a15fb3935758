// Generated from the tools' declarations by `make generate`.

/** The fields that any reply may have. */
export type Notes = ToolNotes & { undo_id?: string };

export interface Tools {
  activate_document_app: {
    input: { monitor?: number; screenshot?: boolean; app?: string };
    output: DesktopActed;
  };
  agent_kinds: {
    input: object & { host?: string };
    output: AgentsStartables;
  };
  agent_launched: {
    input: { name: string; kind?: string; conversation?: string; dir?: string } & { host?: string };
    output: AgentsHandoff;
  };
  agent_list: {
    input: object;
    output: AgentsListing;
  };
  agent_placement: {
    input: object & { host?: string };
    output: AgentsPlacement;
  };
  agent_report: {
    input: { kind: "claude" | "codex" | "gemini" | "opencode" | "cursor" | "vscode"; event: "answered" | "asked_approval" | "asked_input" | "ended" | "errored" | "interrupted" | "prompted" | "started" | "stopped" | "tool_ended" | "tool_started" | "went_idle"; conversation?: string; transcript?: string; turn?: string; dir?: string; text?: string; tool?: string; call?: string; command?: string; paths?: Array<string>; failed?: boolean; exit_code?: number; background?: boolean; subagent?: boolean; listens?: boolean } & { host?: string };
    output: AgentsHeard;
  };
  agent_run: {
    input: { prompt: string; kind?: string; agent?: string; worktree?: string; wait?: number };
    output: AgentsResult;
  };
  agent_wait: {
    input: { task_id?: string; wait?: number };
    output: AgentsResult;
  };
  app_launch: {
    input: { command: Array<string>; wait?: number };
    output: DesktopLaunched;
  };
  audit_query: {
    input: { client?: string; tool?: string; outcome?: string; text?: string; since?: string; destructive?: boolean; before?: string; limit?: number } & { host?: string };
    output: GuardEntries;
  };
  audit_stats: {
    input: { since?: string } & { host?: string };
    output: GuardStats;
  };
  card_add: {
    input: { text: string; kind?: string; worktree?: boolean; start?: boolean } & { host?: string };
    output: WorkbenchCardID;
  };
  card_cancel: {
    input: { card_id: string } & { host?: string };
    output: object;
  };
  card_close: {
    input: { card_id: string; outcome: "merged" | "discarded" | "accepted" } & { host?: string };
    output: object;
  };
  card_list: {
    input: { count?: number } & { host?: string };
    output: WorkbenchCardListing;
  };
  card_remove: {
    input: { card_id: string } & { host?: string };
    output: object;
  };
  card_send: {
    input: { card_id: string; text?: string } & { host?: string };
    output: object;
  };
  check_permissions: {
    input: object;
    output: DesktopPermissions;
  };
  check_port: {
    input: { port: number } & { host?: string };
    output: ProcPortUse;
  };
  client_list: {
    input: object & { host?: string };
    output: AdminClients;
  };
  client_setup: {
    input: object & { host?: string };
    output: WorkbenchClientSetups;
  };
  clipboard_read: {
    input: { limit?: number } & { host?: string };
    output: SystemClipboardReadResult;
  };
  clipboard_write: {
    input: { text: string } & { host?: string };
    output: object;
  };
  companion_connection_status: {
    input: object;
    output: CompanionConnection;
  };
  companion_doc_read_start: {
    input: { task_id?: string; text?: string; until?: string; window?: string; source?: "accessibility" | "ocr" };
    output: CompanionReadState;
  };
  companion_doc_read_status: {
    input: { task_id?: string; wait?: number; cancel?: boolean; offset?: number; limit?: number };
    output: CompanionReadStatus;
  };
  companion_follow: {
    input: object;
    output: object;
  };
  companion_socket_connect_and_wait: {
    input: { timeout_sec?: number; watch_minutes?: number };
    output: CompanionWaited;
  };
  companion_socket_disconnect: {
    input: object;
    output: CompanionConnection;
  };
  companion_socket_wait: {
    input: { timeout_sec?: number };
    output: CompanionWaited;
  };
  companion_speak: {
    input: { task_id?: string; utterance_id?: string; text: string; final?: boolean; interrupt?: boolean; wait?: number };
    output: CompanionSpoken;
  };
  companion_task_complete: {
    input: { task_id?: string; utterance_id?: string; timeout_sec?: number; reply: string; ok?: boolean; auto_wait?: boolean };
    output: CompanionCompleted;
  };
  companion_task_pending: {
    input: object;
    output: CompanionOffer;
  };
  companion_task_progress: {
    input: { task_id?: string; utterance_id?: string; message: string; step?: string };
    output: object;
  };
  consent_answer: {
    input: { id: string; choice: "once" | "task" | "folder" | "no" } & { host?: string };
    output: GuardAnswered;
  };
  consent_list: {
    input: object & { host?: string };
    output: GuardQuestions;
  };
  daemon_listen: {
    input: object & { host?: string };
    output: AdminHealth;
  };
  daemon_restart: {
    input: { force?: boolean } & { host?: string };
    output: object;
  };
  daemon_status: {
    input: object & { host?: string };
    output: AdminHealth;
  };
  daemon_stop: {
    input: object & { host?: string };
    output: AdminStopped;
  };
  dir_create: {
    input: { path: string } & { host?: string };
    output: FilesCreateResult;
  };
  dir_list: {
    input: { path?: string; depth?: number; sort?: "name" | "size" | "mtime"; long?: boolean; skip?: number; limit?: number } & { host?: string };
    output: FilesListResult;
  };
  doctor_companion: {
    input: object & { host?: string };
    output: DoctorReport;
  };
  doctor_desktop: {
    input: { self_test?: boolean } & { host?: string };
    output: DoctorReport;
  };
  doctor_files: {
    input: object & { host?: string };
    output: DoctorReport;
  };
  doctor_guard: {
    input: object & { host?: string };
    output: DoctorReport;
  };
  doctor_hosts: {
    input: object & { host?: string };
    output: DoctorReport;
  };
  doctor_voice: {
    input: object & { host?: string };
    output: DoctorReport;
  };
  env_get: {
    input: { names?: Array<string> } & { host?: string };
    output: SystemEnvResult;
  };
  execute_command: {
    input: { cwd?: string; env?: Record<string, string>; wait?: number; timeout?: number; limit?: number; command: string; shell?: string; stdin?: string } & { host?: string };
    output: TerminalOutcome;
  };
  file_delete: {
    input: { path?: string; glob?: string; older_than_days?: number; plan_id?: string; limit?: number } & { host?: string };
    output: FilesDeleteResult;
  };
  file_edit: {
    input: { path: string; edits: Array<{ old: string; new: string; all?: boolean; path?: string }>; if_version?: string; dry_run?: boolean; encoding?: string; limit?: number } & { host?: string };
    output: FilesEditResult;
  };
  file_move: {
    input: { from: string; to: string; copy?: boolean; overwrite?: boolean } & { host?: string };
    output: FilesMoveResult;
  };
  file_read: {
    input: { path: string; also?: Array<string>; line?: number; lines?: number; tail?: number; page?: number; numbers?: boolean; offset?: number; limit?: number; encoding?: string } & { host?: string };
    output: FilesReadResult;
  };
  file_search: {
    input: { pattern?: string; path?: string; glob?: string; literal?: boolean; ignore_case?: boolean; context?: number; no_ignore?: boolean; limit?: number } & { host?: string };
    output: FilesSearchResult;
  };
  file_write: {
    input: { path: string; content: string; append?: boolean; encoding?: string; newline?: "lf" | "crlf"; if_version?: string } & { host?: string };
    output: FilesWriteResult;
  };
  frame_follow: {
    input: { fps: number };
    output: object;
  };
  get_recent_frames: {
    input: { monitor?: number; seconds?: number };
    output: DesktopFrameSheet;
  };
  get_screen_info: {
    input: { monitor?: number };
    output: DesktopScreenInfo;
  };
  get_screenshot: {
    input: { monitor?: number; window?: string; region?: { x: number; y: number; width: number; height: number }; save?: boolean };
    output: DesktopScreenshot;
  };
  history_diff: {
    input: { undo_id?: string; since?: string; by?: string; paths?: Array<string>; stat?: boolean; stream?: boolean; binary?: boolean } & { host?: string };
    output: HistoryDiffed;
  };
  history_purge: {
    input: { path: string } & { host?: string };
    output: HistoryPurged;
  };
  history_undo: {
    input: { undo_id?: string; since?: string; by?: string; paths?: Array<string>; dry_run?: boolean; force?: boolean } & { host?: string };
    output: HistoryUndone;
  };
  host_add: {
    input: { name: string; ssh?: Array<string>; exec?: Array<string>; dir?: string; program?: string; dry_run?: boolean } & { host?: string };
    output: HostsAdded;
  };
  host_remove: {
    input: { name: string } & { host?: string };
    output: object;
  };
  keyboard_hotkey: {
    input: { hold?: number; monitor?: number; screenshot?: boolean; keys: Array<string> };
    output: DesktopActed;
  };
  keyboard_press: {
    input: { hold?: number; monitor?: number; screenshot?: boolean; key: string };
    output: DesktopActed;
  };
  keyboard_type: {
    input: { monitor?: number; screenshot?: boolean; text: string };
    output: DesktopActed;
  };
  log_query: {
    input: { name?: string; path?: string; keyword?: string; regex?: string; since?: string; lines?: number; context?: number; limit?: number } & { host?: string };
    output: ProcessLogResult;
  };
  log_stream: {
    input: { names?: Array<string>; keyword?: string; regex?: string; since?: string; lines?: number; follow?: boolean } & { host?: string };
    output: object;
  };
  mouse_click: {
    input: { monitor?: number; screenshot?: boolean; x: number; y: number; button?: "left" | "right" | "middle"; modifiers?: Array<string>; hold?: number; clicks?: number };
    output: DesktopActed;
  };
  mouse_drag: {
    input: { button?: "left" | "right" | "middle"; modifiers?: Array<string>; monitor?: number; screenshot?: boolean; x1: number; y1: number; x2: number; y2: number; to_monitor?: number };
    output: DesktopActed;
  };
  mouse_get_position: {
    input: { monitor?: number };
    output: DesktopPointerPlace;
  };
  mouse_move: {
    input: { monitor?: number; screenshot?: boolean; x: number; y: number };
    output: DesktopActed;
  };
  mouse_scroll: {
    input: { modifiers?: Array<string>; monitor?: number; screenshot?: boolean; dx?: number; dy?: number; x?: number; y?: number };
    output: DesktopActed;
  };
  notify: {
    input: { message: string; title?: string } & { host?: string };
    output: object;
  };
  overlay_start: {
    input: object & { host?: string };
    output: OverlayStatus;
  };
  overlay_stop: {
    input: object & { host?: string };
    output: object;
  };
  overlay_workbench: {
    input: object & { host?: string };
    output: OverlayAddress;
  };
  page_browsers: {
    input: object & { host?: string };
    output: WorkbenchPairedBrowsers;
  };
  page_open: {
    input: { print?: boolean; phone?: boolean } & { host?: string };
    output: WorkbenchAddress;
  };
  page_unpair: {
    input: { id?: string } & { host?: string };
    output: object;
  };
  policy_check: {
    input: { command: string; shell?: string } & { host?: string };
    output: GuardCheck;
  };
  process_list: {
    input: { all?: boolean; filter?: string; skip?: number } & { host?: string };
    output: ProcessListResult;
  };
  process_start: {
    input: { name: string; command?: string; cwd?: string; env?: Record<string, string>; env_file?: string; port?: number; auto_port?: boolean; ready_url?: string; ready_log?: string; restart?: boolean; replace?: boolean; wait?: number; dry_run?: boolean } & { host?: string };
    output: ProcessStartResult;
  };
  process_stop: {
    input: { name?: string; pid?: number; port?: number; workflow?: string; force?: boolean; dry_run?: boolean } & { host?: string };
    output: ProcessStopped;
  };
  review_diff: {
    input: { undo_id?: string; by?: string; since?: string; worktree?: string; file?: string; known?: string } & { host?: string };
    output: ReviewDiff;
  };
  review_undo: {
    input: { undo_id?: string; by?: string; since?: string; worktree?: string; version?: string; file?: string; hunk?: string; redo?: boolean; force?: boolean } & { host?: string };
    output: ReviewUndone;
  };
  screen_read_text: {
    input: { monitor?: number; window?: string; query?: string; ref?: string; headings?: boolean; offset?: number; limit?: number; source?: "accessibility" | "ocr" };
    output: DesktopWindowText;
  };
  screen_wait: {
    input: { monitor?: number; until: "changed" | "settled" | "text"; text?: string; window?: string; wait?: number };
    output: DesktopWaited;
  };
  service_forget: {
    input: { name: string } & { host?: string };
    output: object;
  };
  service_list: {
    input: { ended?: boolean } & { host?: string };
    output: ProcessServiceListing;
  };
  service_restart: {
    input: { names?: Array<string> } & { host?: string };
    output: ProcessWorkflowResult;
  };
  session_attach: {
    input: { session_id: string } & { host?: string };
    output: TerminalStreamed;
  };
  session_close: {
    input: { session_id: string; force?: boolean } & { host?: string };
    output: TerminalClosed;
  };
  session_create: {
    input: { cwd?: string; env?: Record<string, string>; cols?: number; rows?: number; name?: string; command?: string; wait?: number; shell?: string; no_rc?: boolean } & { host?: string };
    output: TerminalCreated;
  };
  session_execute: {
    input: { session_id: string; wait?: number; timeout?: number; limit?: number; command: string; async?: boolean } & { host?: string };
    output: TerminalOutcome;
  };
  session_interrupt: {
    input: { session_id: string } & { host?: string };
    output: TerminalOutcome;
  };
  session_list: {
    input: { session_id?: string; all?: boolean; hosts?: Array<string> } & { host?: string };
    output: TerminalListing;
  };
  session_processes: {
    input: { session_id: string } & { host?: string };
    output: WorkbenchProcessNames;
  };
  session_read_output: {
    input: { session_id: string; offset?: number; limit?: number; wait?: number; until?: string; screen?: boolean } & { host?: string };
    output: TerminalOutcome;
  };
  session_rename: {
    input: { session_id: string; name?: string } & { host?: string };
    output: object;
  };
  session_resize: {
    input: { session_id: string; cols: number; rows: number } & { host?: string };
    output: object;
  };
  session_run: {
    input: { cwd?: string; env?: Record<string, string>; cols?: number; rows?: number; words: Array<string>; stdin?: string } & { host?: string };
    output: TerminalStreamed;
  };
  session_send_input: {
    input: { session_id: string; text?: string; keys?: Array<string>; wait?: number } & { host?: string };
    output: TerminalOutcome;
  };
  settings_get: {
    input: object & { host?: string };
    output: WorkbenchCurrentSettings;
  };
  settings_set: {
    input: { mode?: "read_only" | "standard" | "strict" | "trusted"; sandbox?: boolean; roots?: Array<string>; allow_commands?: Array<string>; ask_commands?: Array<string>; deny_commands?: Array<string>; require_consent?: boolean; shown?: Array<string> } & { host?: string };
    output: object;
  };
  speech_done: {
    input: { speak_id?: string };
    output: object;
  };
  speech_stop: {
    input: object;
    output: object;
  };
  stack_folders: {
    input: object & { host?: string };
    output: WorkbenchStackFolders;
  };
  stt_listen: {
    input: { timeout_ms?: number; language?: string };
    output: VoiceHeard;
  };
  system_info: {
    input: { programs?: Array<string> } & { host?: string };
    output: SystemInfoResult;
  };
  talk_start: {
    input: object;
    output: CompanionTalkState;
  };
  talk_stop: {
    input: object;
    output: CompanionTalkState;
  };
  task_cancel: {
    input: { task_id?: string };
    output: TasksTask;
  };
  task_follow: {
    input: { task_id: string; after?: number };
    output: TasksTask;
  };
  task_list: {
    input: { count?: number };
    output: CompanionListing;
  };
  task_resend: {
    input: { task_id: string };
    output: TasksTask;
  };
  task_send: {
    input: { text: string; voice?: boolean; session_id?: string; aloud?: boolean };
    output: TasksTask;
  };
  token_add: {
    input: { name: string; dir?: string; tools?: Array<string>; mode?: "read_only" | "standard" | "strict" | "trusted" } & { host?: string };
    output: AdminNewToken;
  };
  token_list: {
    input: object & { host?: string };
    output: AdminTokens;
  };
  token_revoke: {
    input: { name: string } & { host?: string };
    output: object;
  };
  token_uses: {
    input: object & { host?: string };
    output: WorkbenchUses;
  };
  tts_stop: {
    input: object;
    output: VoiceSilenced;
  };
  ui_act: {
    input: { ref?: string; action?: "press" | "click" | "focus" | "set_text" | "scroll_to" | "menu" | "key" | "type"; text?: string; cell?: string; monitor?: number; screenshot?: boolean; steps?: Array<{ ref?: string; action?: "press" | "click" | "focus" | "set_text" | "scroll_to" | "menu" | "key" | "type"; text?: string; cell?: string }>; window?: string };
    output: DesktopActed;
  };
  ui_snapshot: {
    input: { monitor?: number; window?: string; query?: string; ref?: string; headings?: boolean; offset?: number; limit?: number };
    output: DesktopWindowText;
  };
  undo: {
    input: { undo_id?: string; since?: string; path?: string; dry_run?: boolean } & { host?: string };
    output: HistoryUndone;
  };
  undo_list: {
    input: { undo_id?: string; since?: string; by?: string; paths?: Array<string>; all?: boolean; count?: number; open?: boolean; max_paths?: number } & { host?: string };
    output: HistoryChanges;
  };
  undo_lookup: {
    input: { undo_ids: Array<string> } & { host?: string };
    output: ReviewFound;
  };
  voice_call_start: {
    input: object;
    output: VoiceCallState;
  };
  voice_call_stop: {
    input: object;
    output: VoiceCallState;
  };
  voice_devices: {
    input: object & { host?: string };
    output: VoiceDevices;
  };
  voice_mute: {
    input: { muted: boolean } & { host?: string };
    output: VoiceState;
  };
  voice_say: {
    input: { text: string; interrupt?: boolean; wait?: boolean } & { host?: string };
    output: VoiceSaid;
  };
  voice_setup: {
    input: { stt?: string; tts?: Array<string>; from?: string } & { host?: string };
    output: VoiceInstalled;
  };
  voice_status: {
    input: object & { host?: string };
    output: VoiceState;
  };
  voice_talk: {
    input: { action: "press" | "release" | "toggle" | "cancel" } & { host?: string };
    output: VoiceState;
  };
  voice_watch: {
    input: { shown?: boolean } & { host?: string };
    output: object;
  };
  window_control: {
    input: { monitor?: number; screenshot?: boolean; window: string; action: "focus" | "move" | "resize" | "minimize" | "maximize" | "close"; x?: number; y?: number; width?: number; height?: number };
    output: DesktopActed;
  };
  window_list: {
    input: { monitor?: number; looking_at?: boolean };
    output: DesktopWindowListing;
  };
  workflow_detect: {
    input: { name?: string } & { host?: string };
    output: ProcessDetectedStack;
  };
  workflow_list: {
    input: { cwd?: string } & { host?: string };
    output: ProcessWorkflows;
  };
  workflow_run: {
    input: { name?: string; cwd?: string; wait?: number; dry_run?: boolean } & { host?: string };
    output: ProcessWorkflowResult;
  };
  workspace_add: {
    input: { path: string } & { host?: string };
    output: WorkbenchFolder;
  };
  workspace_list: {
    input: object & { host?: string };
    output: WorkspaceLayout;
  };
  workspace_remove: {
    input: { dir: string } & { host?: string };
    output: object;
  };
  workspace_save: {
    input: { dir: string; tabs?: Array<{ id: string; name?: string; cols?: number; rows?: number; sessions?: Array<string>; widths?: Array<number>; heights?: Array<number> }> } & { host?: string };
    output: object;
  };
  worktree_add: {
    input: { name: string; from?: string } & { host?: string };
    output: WorktreesAdded;
  };
  worktree_diff: {
    input: { name: string; stat?: boolean; limit?: number; binary?: boolean } & { host?: string };
    output: WorktreesDifference;
  };
  worktree_list: {
    input: object & { host?: string };
    output: WorktreesListing;
  };
  worktree_merge: {
    input: { name: string; message?: string } & { host?: string };
    output: WorktreesMerged;
  };
  worktree_remove: {
    input: { name: string; force?: boolean } & { host?: string };
    output: WorktreesRemoved;
  };
}

export interface AdminClient {
  name: string;
  pid: number;
  dir: string;
  since: string;
}

export interface AdminClients {
  clients: Array<AdminClient>;
}

export interface AdminHealth {
  version: string;
  pid: number;
  uptime_ms: number;
  clients: number;
  persistent: boolean;
  goroutines: number;
  http?: string;
  bridge?: string;
  config_error?: string;
  installed?: string;
  hands_over?: boolean;
  keeper_pid?: number;
}

export interface AdminNewToken {
  dir: string;
  token: string;
}

export interface AdminStopped {
  ended?: Array<TerminalInfo>;
}

export interface AdminTokens {
  tokens: Array<TokenToken>;
}

export interface AgentsHandoff {
  prompt?: string;
}

export interface AgentsHeard {
  context?: string;
}

export interface AgentsListed {
  name: string;
  kind?: string;
  state?: "failed" | "finished" | "waiting_approval" | "waiting_input" | "working";
  folder: string;
  task?: string;
  session_id?: string;
  parent?: string;
  you?: boolean;
}

export interface AgentsListing {
  agents: Array<AgentsListed>;
  kinds: Array<string>;
}

export interface AgentsPlacement {
  needs_session?: boolean;
}

export interface AgentsResult {
  task_id: string;
  agent: string;
  session_id?: string;
  status: string;
  changed: number;
  worktree?: string;
}

export interface AgentsStartable {
  name: string;
  title: string;
  installed: boolean;
  command: string;
}

export interface AgentsStartables {
  agents: Array<AgentsStartable>;
}

export interface AuditEntry {
  destructive?: boolean;
  outcome: string;
  duration_ms: number;
  exit_code?: number;
  undo_id?: string;
  v: number;
  id: string;
  time: string;
  client: string;
  agent?: string;
  via: string;
  project: string;
  host?: string;
  tool: string;
  turn?: string;
  arguments?: Record<string, unknown>;
  consent?: string;
  message?: string;
  paths?: Array<string>;
  more_paths?: number;
}

export interface AuditToolStats {
  tool: string;
  calls: number;
  failures: number;
  success_rate: number;
  p50_ms: number;
  p95_ms: number;
}

export interface BoardCard {
  card_id: string;
  text: string;
  project?: string;
  created: string;
  kind?: string;
  worktree?: string;
  folder?: string;
  tasks?: Array<string>;
  problem?: string;
  outcome?: "accepted" | "discarded" | "merged";
  closed?: string;
  column: "done" | "needs_you" | "review" | "to_do" | "working";
  turns: Array<TasksTask>;
  parent?: string;
  starting?: boolean;
  progress?: string;
  gone?: boolean;
  updated: string;
}

export interface CompanionCompleted {
  task_received?: boolean;
  pending?: CompanionPending;
  voice_pending?: CompanionVoicePending;
  reason?: string;
  continue_waiting?: boolean;
  agent_next?: string;
  unfinished?: Array<CompanionUnfinished>;
  completed: string;
  state: "cancelled" | "done" | "failed" | "interrupted" | "preparing" | "queued" | "working";
}

export interface CompanionConnection {
  companion_online: boolean;
  cursor_online: boolean;
  watch_remaining_sec: number;
}

export interface CompanionListing {
  agent_online: boolean;
  agent_waiting: boolean;
  tasks: Array<TasksTask>;
  omitted?: number;
}

export interface CompanionOffer {
  pending: CompanionPending | null;
  voice_pending: CompanionVoicePending | null;
}

export interface CompanionPending {
  task_id: string;
  text: string;
  duplex: TasksDuplex;
  project?: string;
}

export interface CompanionReadState {
  task_id: string;
  status: string;
  progress: string;
  page_count: number;
  source?: string;
  edge_outline: string;
}

export interface CompanionReadStatus {
  task_id: string;
  status: string;
  progress: string;
  page_count: number;
  source?: string;
  edge_outline: string;
  offset: number;
  truncated?: boolean;
  remaining?: number;
}

export interface CompanionSpoken {
  playback_done: boolean;
  speak_id: string;
  paused?: string;
}

export interface CompanionTalkState {
  active: boolean;
}

export interface CompanionUnfinished {
  task_id: string;
  text: string;
}

export interface CompanionVoicePending {
  utterance_id: string;
  text: string;
  session_id: string;
  duplex: TasksDuplex;
  project?: string;
}

export interface CompanionWaited {
  task_received: boolean;
  pending?: CompanionPending;
  voice_pending?: CompanionVoicePending;
  reason?: string;
  continue_waiting?: boolean;
  agent_next?: string;
  unfinished?: Array<CompanionUnfinished>;
}

export interface ConnectStatus {
  name: string;
  title: string;
  installed: boolean;
  connected: boolean;
  scope: "project" | "user";
  path: string;
  tools?: Array<string>;
  disabled?: boolean;
  custom?: boolean;
  problem?: string;
}

export interface ConsentAct {
  kind: "run" | "type" | "input" | "read" | "write" | "remove" | "end" | "more";
  text: string;
  dir?: string;
  program?: string;
}

export interface ConsentQuestion {
  id: string;
  text: string;
  choices: Array<string>;
  expires: string;
  client: string;
  tool: string;
  project: string;
  summary: string;
  reason: string;
  detail: string;
  acts?: Array<ConsentAct>;
  reasons?: Array<string>;
  folders?: Array<string>;
  lasts_ms?: number;
  in_task?: boolean;
  kept?: boolean;
}

export interface DesktopActed {
  done?: number;
  typed?: number;
  dx?: number;
  dy?: number;
  closed?: boolean;
  window?: DesktopWindowInfo;
  settled?: boolean;
  monitor?: number;
  width?: number;
  height?: number;
  screenshot_error?: string;
}

export interface DesktopBox {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface DesktopFrameSheet {
  frame_count: number;
  timestamps: Array<number>;
  shown: Array<number>;
  columns: number;
  recorded_ms: number;
}

export interface DesktopLaunched {
  pid: number;
  window?: DesktopWindowInfo;
  note?: string;
}

export interface DesktopLookingAt {
  window: string;
  app: string;
  title: string;
  address?: string;
  selection?: string;
}

export interface DesktopMonitorInfo {
  monitor: number;
  name: string;
  primary: boolean;
  width: number;
  height: number;
  scale_factor: number;
  pixel_width: number;
  pixel_height: number;
  place: DesktopBox | null;
}

export interface DesktopPermissions {
  system?: string;
  permissions: Array<DriverPermission>;
}

export interface DesktopPointerPlace {
  monitor: number;
  x: number;
  y: number;
}

export interface DesktopScreenInfo {
  width: number;
  height: number;
  scale_factor: number;
  system: string;
  monitors: Array<DesktopMonitorInfo>;
}

export interface DesktopScreenshot {
  width: number;
  height: number;
  monitor: number;
  region?: DesktopBox;
  path?: string;
}

export interface DesktopWaited {
  met: boolean;
  waited_ms: number;
}

export interface DesktopWindowInfo {
  id: string;
  title: string;
  app: string;
  pid?: number;
  monitor?: number;
  x?: number;
  y?: number;
  width?: number;
  height?: number;
  focused?: boolean;
  minimized?: boolean;
  maximized?: boolean;
  protected?: boolean;
}

export interface DesktopWindowListing {
  total: number;
  windows: Array<DesktopWindowInfo>;
  looking_at?: DesktopLookingAt;
}

export interface DesktopWindowText {
  window: string;
  title: string;
  source: "" | "accessibility" | "ocr" | "outline";
  monitor?: number;
  size: number;
  offset: number;
  truncated?: boolean;
  remaining?: number;
  matches?: number;
  note?: string;
  incomplete?: boolean;
}

export interface DoctorFinding {
  name: string;
  status: "fail" | "ok" | "warn";
  detail: string;
  fix?: string;
}

export interface DoctorReport {
  findings: Array<DoctorFinding>;
}

export interface DriverPermission {
  name: string;
  ok: boolean;
  hint?: string;
}

export interface FilesCreateResult {
  path?: string;
  created: boolean;
}

export interface FilesDeleteResult {
  plan_id?: string;
  path?: string;
  count?: number;
  undoable?: boolean;
  unlisted_folders?: number;
  hint?: string;
  deleted?: number;
  skipped?: number;
  folders?: number;
  bytes: number;
  truncated?: boolean;
  omitted_entries?: number;
}

export interface FilesEditResult {
  path?: string;
  encoding?: string;
  version?: string;
  replaced: number;
  dry_run?: boolean;
  truncated?: boolean;
  omitted_changes?: number;
}

export interface FilesListResult {
  total?: number;
  truncated?: boolean;
  omitted_entries?: number;
  next_skip?: number;
  unlisted_folders?: number;
  type?: string;
  size?: number;
  mode?: string;
  mtime?: string;
  version?: string;
  path: string;
}

export interface FilesMoveResult {
  from?: string;
  to?: string;
}

export interface FilesReadResult {
  path?: string;
  size?: number;
  encoding?: string;
  encoding_uncertain?: boolean;
  bom?: boolean;
  newline?: string;
  mtime?: string;
  version?: string;
  binary?: boolean;
  type?: string;
  width?: number;
  height?: number;
  scaled?: boolean;
  pages?: number;
  total_lines?: number;
  start_offset?: number;
  next_line?: number;
  next_offset?: number;
  omitted_bytes?: number;
  hint?: string;
  no_final_newline?: boolean;
  files?: number;
  failed?: number;
  unread?: Array<string>;
  truncated?: boolean;
}

export interface FilesSearchResult {
  matches: number;
  files: number;
  truncated?: boolean;
  omitted_matches?: number;
  guarded?: number;
  unreadable?: number;
  unsearched?: number;
  unsearched_files?: Array<SearchSkipped>;
  unfinished?: boolean;
  hint?: string;
}

export interface FilesWriteResult {
  path?: string;
  size: number;
  encoding?: string;
  version: string;
  created?: boolean;
}

export interface GuardAnswered {
  kept?: boolean;
}

export interface GuardCheck {
  verdict: "allow" | "ask" | "deny";
  reasons: Array<string>;
  mode: string;
  destructive: boolean;
}

export interface GuardEntries {
  entries: Array<AuditEntry>;
}

export interface GuardQuestions {
  questions: Array<ConsentQuestion>;
}

export interface GuardStats {
  tools: Array<AuditToolStats>;
}

export interface HistoryChanges {
  changes: Array<HistorySummary>;
}

export interface HistoryDiffed {
  root: string;
  files: Array<HistoryFilePatch>;
  left?: Array<HistoryLeft>;
  truncated?: boolean;
}

export interface HistoryFilePatch {
  path: string;
  status: string;
  from?: string;
  added: number;
  removed: number;
  binary?: boolean;
  masked?: boolean;
  missing?: string;
}

export interface HistoryHeadMove {
  from: string;
  to: string;
}

export interface HistoryLeft {
  path: string;
  reason: string;
}

export interface HistoryPurged {
  changes: number;
  bytes: number;
  copied_again?: boolean;
}

export interface HistorySummary {
  undo_id: string;
  time: string;
  action: string;
  path: string;
  state: string;
  by: string;
  client?: string;
  likely?: boolean;
  what: string;
  turn?: string;
  prompt?: string;
  project?: string;
  paths: Array<string>;
  changed: number;
}

export interface HistoryUndone {
  undone: string;
  action: string;
  path: string;
  changes?: number;
  by?: string;
  what?: string;
  root?: string;
  restored: number;
  left?: Array<HistoryLeft>;
  more_left?: number;
  head_moved?: HistoryHeadMove;
  dry_run?: boolean;
  truncated?: boolean;
}

export interface HostsAdded {
  version: string;
}

export interface MachineCPU {
  model?: string;
  cores: number;
}

export interface MachineProgram {
  name: string;
  found: boolean;
  path?: string;
  version?: string;
  note?: string;
}

export interface MachineSpace {
  total_bytes: number;
  available_bytes: number;
}

export interface OverlayAddress {
  url: string;
}

export interface OverlayStatus {
  warnings: Array<string>;
  key_unbound?: boolean;
  key_toggles?: boolean;
  running: boolean;
  pid?: number;
  talk_key?: string;
}

export interface ProcEntry {
  name: string;
  pid?: number;
  status: "done" | "exited" | "failed" | "lost" | "ready" | "restarting" | "starting" | "stopped" | "stopping";
  ports: Array<number>;
  url?: string;
  question?: string;
  owned: boolean;
  agent?: string;
  cpu_percent: number;
  memory_bytes: number;
  restarts?: number;
  exit_code?: number;
  session_id?: string;
  command?: string;
  project?: string;
}

export interface ProcPortUse {
  port: number;
  available: boolean;
  pid?: number;
  process?: string;
  command?: string;
  addresses?: Array<string>;
  owned: boolean;
  name?: string;
  session_id?: string;
  project?: string;
  note?: string;
}

export interface ProcessDetectedStack {
  path: string;
}

export interface ProcessListResult {
  processes: Array<ProcEntry>;
  truncated?: boolean;
  omitted?: number;
  hint?: string;
}

export interface ProcessLogResult {
  matches: number;
  earlier_bytes?: number;
  truncated?: boolean;
  hint?: string;
  failed?: Record<string, number>;
}

export interface ProcessServiceListing {
  services: Array<ProcEntry>;
}

export interface ProcessStartResult {
  status: "done" | "exited" | "failed" | "lost" | "ready" | "restarting" | "starting" | "stopped" | "stopping";
  pid?: number;
  session_id?: string;
  ports: Array<number>;
  url?: string;
  restarts?: number;
  exit_code?: number;
  waiting_for?: string;
  question?: string;
  dry_run?: boolean;
  existing?: boolean;
  name?: string;
  command?: string;
  cwd?: string;
}

export interface ProcessStopped {
  dry_run?: boolean;
  name?: string;
  status: string;
  forced: boolean;
  owned?: boolean;
  pids?: Array<number>;
  steps?: Array<WorkflowStep>;
}

export interface ProcessWorkflowResult {
  status: string;
  steps: Array<WorkflowStep>;
  note?: string;
  detected?: Array<string>;
  dry_run?: boolean;
}

export interface ProcessWorkflows {
  file: string;
  workflows: Array<string>;
}

export interface ReviewDiff {
  root: string;
  base?: string;
  version: string;
  stamp: string;
  state?: string;
  files: Array<ReviewFile>;
  more_files?: number;
  left?: Array<HistoryLeft>;
}

export interface ReviewFile {
  path: string;
  from?: string;
  status: string;
  state?: string;
  version: string;
  before?: ReviewSide;
  after?: ReviewSide;
  added: number;
  removed: number;
  binary?: boolean;
  missing?: string;
  too_large?: boolean;
  deferred?: boolean;
  hunks?: Array<ReviewHunk>;
  below?: string;
}

export interface ReviewFound {
  changes: Array<HistorySummary>;
}

export interface ReviewHunk {
  id: string;
  old: number;
  new: number;
  lines: string;
  above?: string;
  undone?: boolean;
}

export interface ReviewSide {
  size: number;
  executable?: boolean;
  link?: boolean;
  image?: string;
}

export interface ReviewUndone {
  restored: number;
  left?: Array<HistoryLeft>;
  head_moved?: boolean;
}

export interface SearchSkipped {
  path: string;
  reason: string;
}

export interface SystemClipboardReadResult {
  size: number;
  truncated?: boolean;
  omitted?: number;
  hint?: string;
}

export interface SystemEnvResult {
  env: Record<string, string>;
  unset?: Array<string>;
  truncated?: boolean;
  omitted?: Array<string>;
  hint?: string;
}

export interface SystemInfoResult {
  os: string;
  os_version?: string;
  arch: string;
  hostname?: string;
  cpu: MachineCPU;
  memory: MachineSpace;
  disk: MachineSpace;
  cwd: string;
  shell: string;
  programs: Array<MachineProgram>;
  health: AdminHealth;
}

export interface TasksAction {
  tool: string;
  ok: boolean;
  result: Record<string, unknown>;
}

export interface TasksDuplex {
  ack_text: string;
  intent: string;
  executed_actions: Array<TasksAction>;
  defer_to_cursor: boolean;
  edge_tier: string;
  looking_at?: Record<string, unknown>;
}

export interface TasksStep {
  number: number;
  step: string;
  message: string;
}

export interface TasksTask {
  terminal?: string;
  sent?: boolean;
  turn?: string;
  changed?: number;
  needs?: string;
  task_id: string;
  text: string;
  state: "cancelled" | "done" | "failed" | "interrupted" | "preparing" | "queued" | "working";
  from: string;
  created: string;
  started?: string;
  finished?: string;
  project?: string;
  person?: boolean;
  voice?: boolean;
  session_id?: string;
  aloud?: boolean;
  duplex: TasksDuplex;
  agent?: string;
  agent_id?: string;
  steps?: Array<TasksStep>;
  spoken?: boolean;
  reply?: string;
  untold?: boolean;
  over?: string;
  sender?: string;
  to?: string;
  depth?: number;
  worktree?: string;
  fewer_tools?: boolean;
  unread?: boolean;
  news?: boolean;
}

export interface TerminalClosed {
  forced: boolean;
  session_id: string;
}

export interface TerminalCreated {
  session_id?: string;
  status: "done" | "exited" | "idle" | "lost" | "running" | "timed_out" | "waiting_input";
  exit_code?: number;
  secret?: boolean;
  cwd?: string;
  offset?: number;
  more?: boolean;
  matched?: boolean;
  progress?: string;
  screen?: boolean;
  cursor?: Array<number>;
  truncated?: boolean;
  omitted?: number;
  omitted_offset?: number;
  dropped?: number;
  background?: boolean;
  pid: number;
  shell?: string;
  existing?: boolean;
  agent?: string;
}

export interface TerminalInfo {
  agent?: string;
  agent_kind?: string;
  agent_state?: string;
  session_id: string;
  name?: string;
  kind: "command" | "program" | "service" | "shell";
  status: "done" | "exited" | "idle" | "lost" | "running" | "timed_out" | "waiting_input";
  exit_code?: number;
  cwd: string;
  pid: number;
  shell?: string;
  command?: string;
  client?: string;
  project?: string;
  cols?: number;
  rows?: number;
  created?: string;
  viewers?: number;
  driver?: string;
  driven_at?: string;
}

export interface TerminalListed {
  agent?: string;
  agent_kind?: string;
  agent_state?: string;
  session_id: string;
  name?: string;
  kind: "command" | "program" | "service" | "shell";
  status: "done" | "exited" | "idle" | "lost" | "running" | "timed_out" | "waiting_input";
  exit_code?: number;
  cwd: string;
  pid: number;
  shell?: string;
  command?: string;
  client?: string;
  project?: string;
  cols?: number;
  rows?: number;
  created?: string;
  viewers?: number;
  driver?: string;
  driven_at?: string;
  host?: string;
}

export interface TerminalListing {
  sessions: Array<TerminalListed>;
  history?: Array<TerminalRecord>;
  unreachable?: Record<string, string>;
}

export interface TerminalOutcome {
  session_id?: string;
  status: "done" | "exited" | "idle" | "lost" | "running" | "timed_out" | "waiting_input";
  exit_code?: number;
  secret?: boolean;
  cwd?: string;
  offset?: number;
  more?: boolean;
  matched?: boolean;
  progress?: string;
  screen?: boolean;
  cursor?: Array<number>;
  truncated?: boolean;
  omitted?: number;
  omitted_offset?: number;
  dropped?: number;
  background?: boolean;
}

export interface TerminalRecord {
  command: string;
  by?: string;
  status: "done" | "exited" | "idle" | "lost" | "running" | "timed_out" | "waiting_input";
  exit_code?: number;
  start: number;
  offset: number;
  duration_ms: number;
}

export interface TerminalStreamed {
  agent?: string;
  agent_kind?: string;
  agent_state?: string;
  session_id: string;
  name?: string;
  kind: "command" | "program" | "service" | "shell";
  status: "done" | "exited" | "idle" | "lost" | "running" | "timed_out" | "waiting_input";
  exit_code?: number;
  cwd: string;
  pid: number;
  shell?: string;
  command?: string;
  client?: string;
  project?: string;
  cols?: number;
  rows?: number;
  created?: string;
  viewers?: number;
  driver?: string;
  driven_at?: string;
}

export interface TokenToken {
  name: string;
  dir: string;
  tools?: Array<string>;
  mode?: string;
  created: string;
}

export interface ToolNotes {
  changed?: number;
  wait_capped?: number;
  task_cancelled?: Array<string>;
  notice?: string;
  destructive?: boolean;
  host?: string;
  images?: Array<string>;
}

export interface VoiceCallState {
  active: boolean;
  session_id?: string;
}

export interface VoiceDevices {
  devices: Array<WireDevice>;
}

export interface VoiceHeard {
  text: string;
}

export interface VoiceInstalled {
  done: boolean;
  installed?: Array<string>;
  notes?: Array<string>;
}

export interface VoiceSaid {
  speak_id: string;
  outcome?: "failed" | "muted" | "played" | "stopped";
  problem?: string;
}

export interface VoiceSilenced {
  stopped: boolean;
}

export interface VoiceState {
  microphone?: "call" | "listen" | "talk";
  call_id?: string;
  hearing: boolean;
  partial?: string;
  speaking: boolean;
  saying?: string;
  muted: boolean;
  problem?: string;
  setup?: string;
}

export interface WireDevice {
  id: string;
  name: string;
  input: boolean;
  default: boolean;
}

export interface WorkbenchAddress {
  url: string;
  qr?: Array<string>;
}

export interface WorkbenchBrowser {
  id: string;
  user_agent?: string;
  proxy?: string;
  paired?: string;
  opened: string;
  connected: boolean;
}

export interface WorkbenchCardID {
  card_id: string;
}

export interface WorkbenchCardListing {
  agent_online: boolean;
  agent_waiting: boolean;
  cards: Array<BoardCard>;
  omitted?: number;
}

export interface WorkbenchClientSetups {
  clients: Array<ConnectStatus>;
}

export interface WorkbenchCurrentSettings {
  mode?: "read_only" | "standard" | "strict" | "trusted";
  sandbox?: boolean;
  roots?: Array<string>;
  allow_commands?: Array<string>;
  ask_commands?: Array<string>;
  deny_commands?: Array<string>;
  require_consent?: boolean;
  path: string;
  problem?: string;
  client_modes: Record<string, string>;
}

export interface WorkbenchFolder {
  dir: string;
}

export interface WorkbenchPairedBrowsers {
  browsers: Array<WorkbenchBrowser>;
}

export interface WorkbenchProcessNames {
  names: Array<string>;
}

export interface WorkbenchStackFolder {
  dir: string;
  changed: string;
}

export interface WorkbenchStackFolders {
  folders: Array<WorkbenchStackFolder>;
}

export interface WorkbenchUses {
  last: Record<string, string>;
  running: Record<string, Array<TerminalInfo>>;
}

export interface WorkflowStep {
  name: string;
  status: string;
  why?: string;
  code?: "ALREADY_EXISTS" | "AMBIGUOUS" | "BUSY" | "CANCELLED" | "CONFLICT" | "CONSENT_DENIED" | "CONSENT_PENDING" | "CONSENT_UNAVAILABLE" | "INTERNAL" | "INVALID_ARGUMENT" | "IS_DIRECTORY" | "NOT_FOUND" | "NOT_OWNED" | "NOT_READY" | "NO_MATCH" | "OUTCOME_UNKNOWN" | "PERMISSION_DENIED" | "POLICY_DENIED" | "PORT_IN_USE" | "TOO_LARGE" | "UNAVAILABLE";
  exit_code?: number;
  existing?: boolean;
  ports?: Array<number>;
  url?: string;
  restarted?: boolean;
  question?: string;
  command?: string;
  undo?: string;
}

export interface WorkspaceConversation {
  session_id: string;
  project: string;
  agent: string;
  id: string;
  name: string;
  time: string;
}

export interface WorkspaceLayout {
  workspaces: Array<WorkspaceWorkspace>;
  conversations: Array<WorkspaceConversation>;
}

export interface WorkspaceTab {
  id: string;
  name?: string;
  cols?: number;
  rows?: number;
  sessions: Array<string>;
  widths?: Array<number>;
  heights?: Array<number>;
}

export interface WorkspaceWorkspace {
  dir: string;
  tabs: Array<WorkspaceTab>;
}

export interface WorktreeFileChange {
  path: string;
  from?: string;
  added: number;
  removed: number;
  binary?: boolean;
  hidden?: boolean;
}

export interface WorktreesAdded {
  name: string;
  path: string;
  branch?: string;
  main?: boolean;
  locked?: boolean;
  missing?: boolean;
  status: string;
  existing?: boolean;
}

export interface WorktreesDifference {
  base?: string;
  files: Array<WorktreeFileChange>;
  truncated?: boolean;
}

export interface WorktreesEntry {
  name: string;
  path: string;
  branch?: string;
  main?: boolean;
  locked?: boolean;
  missing?: boolean;
  base?: string;
  commits: number;
  changed: number;
  agents: Array<string>;
  services: Array<WorktreesService>;
  problem?: string;
}

export interface WorktreesListing {
  repository: string;
  worktrees: Array<WorktreesEntry>;
}

export interface WorktreesMerged {
  into: string;
  commit?: string;
  files: number;
}

export interface WorktreesRemoved {
  path: string;
  branch?: string;
  kept?: string;
  stopped?: Array<string>;
}

export interface WorktreesService {
  name: string;
  status: "done" | "exited" | "failed" | "lost" | "ready" | "restarting" | "starting" | "stopped" | "stopping";
  ports: Array<number>;
  url?: string;
  link?: string;
}
