package terminal

import (
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/deskrig/deskrig/internal/terminal/shell"
	"github.com/deskrig/deskrig/internal/terminal/transcript"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// These types are how a session passes from one release's daemon to another's, so
// they may only gain members, and phases may only gain numbers.

// savedFacts is the part of a session that is large and seldom changes.
type savedFacts struct {
	Kind     Kind           `json:"kind"`
	Name     string         `json:"name,omitzero"`
	Project  string         `json:"project"`
	Client   string         `json:"client,omitzero"`
	Creator  jsontext.Value `json:"creator,omitzero"`
	Confined bool           `json:"confined,omitzero"`
	Created  time.Time      `json:"created"`
	Env      []string       `json:"env"`
	Secrets  []string       `json:"secrets,omitempty"`
	Terminal jsontext.Value `json:"terminal"`
	Agent    Agent          `json:"agent,omitzero"`
	Closed   bool           `json:"closed,omitzero"`

	ShellName   string       `json:"shell,omitzero"`
	Integration *shell.State `json:"integration,omitzero"`
	Words       []string     `json:"words,omitempty"`
	Image       []byte       `json:"image,omitempty"`
}

// savedState is the part that every command changes. Times are Unix microseconds.
type savedState struct {
	Handled    int64            `json:"handled"`
	TextEnd    int64            `json:"text_end"`
	Transcript transcript.State `json:"transcript"`
	Scanner    []byte           `json:"scanner,omitempty"`
	Screen     savedScreen      `json:"screen,omitzero"`

	Phase      phase         `json:"phase"`
	ExitCode   int           `json:"exit_code,omitzero"`
	Lost       bool          `json:"lost,omitzero"`
	Dir        string        `json:"cwd"`
	LastOutput int64         `json:"last_output,omitzero"`
	LastUse    int64         `json:"last_use,omitzero"`
	Runs       []savedRun    `json:"runs,omitempty"`
	Positions  readPositions `json:"positions,omitempty"`
	Keyboard   savedKeyboard `json:"keyboard,omitzero"`
	Shell      savedShell    `json:"shell,omitzero"`
}

type savedRun struct {
	Command   string       `json:"command"`
	By        string       `json:"by,omitzero"`
	Start     int64        `json:"start,omitzero"`
	End       int64        `json:"end,omitzero"`
	Code      int          `json:"code,omitzero"`
	Began     int64        `json:"began"`
	Took      int64        `json:"took,omitzero"`
	Typed     bool         `json:"typed,omitzero"`
	Shown     string       `json:"shown,omitzero"`
	Timeout   int64        `json:"timeout,omitzero"`
	StartedAt tree.Process `json:"started_at,omitzero"`
	Finished  bool         `json:"finished,omitzero"`
	TimedOut  bool         `json:"timed_out,omitzero"`
	Failed    bool         `json:"failed,omitzero"`
}

type savedKeyboard struct {
	Line         []byte `json:"line,omitempty"`
	Group        int    `json:"group,omitzero"`
	Stale        bool   `json:"stale,omitzero"`
	KernelLine   int    `json:"kernel_line,omitzero"`
	StrayReplies bool   `json:"stray_replies,omitzero"`
	Editing      bool   `json:"editing,omitzero"`
	RoomInRow    int    `json:"room_in_row,omitzero"`
	Driver       string `json:"driver,omitzero"`
	DrivenAt     int64  `json:"driven_at,omitzero"`
	LastInput    int64  `json:"last_input,omitzero"`
}

type savedShell struct {
	Drawing    bool        `json:"drawing,omitzero"`
	Unmarked   bool        `json:"unmarked,omitzero"`
	HideEcho   bool        `json:"hide_echo,omitzero"`
	EarlyMark  *shell.Mark `json:"early_mark,omitzero"`
	LineEditor bool        `json:"line_editor,omitzero"`
	Flushing   bool        `json:"flushing,omitzero"`
	HookLines  [2]int      `json:"hook_lines,omitzero"`

	GapOpen      bool    `json:"gap_open,omitzero"`
	GapKind      gapKind `json:"gap_kind,omitzero"`
	GapEcho      string  `json:"gap_echo,omitzero"`
	GapReordered bool    `json:"gap_reordered,omitzero"`
	GapLine      []byte  `json:"gap_line,omitempty"`
	GapHeld      string  `json:"gap_held,omitzero"`
	GapCount     int     `json:"gap_count,omitzero"`
}

func (s *Session) factsVersion() factsVersion {
	c := s.console
	version := factsVersion{masker: c.text.masker, name: s.name, shellName: c.shellName, agent: s.agent, closed: s.closed}
	if s.shell != nil {
		version.image = s.shell.image
		_, version.integration = s.shell.integration.State()
	}
	return version
}

func (s *Session) savedFacts() *savedFacts {
	c := s.console
	facts := &savedFacts{
		Kind:      s.Kind,
		Name:      s.name,
		Project:   s.Project,
		Client:    s.client,
		Creator:   s.keeper.SaveCreator(s.Creator),
		Confined:  s.Confined,
		Created:   s.created,
		Env:       s.env,
		Secrets:   c.text.masker.Values(),
		Terminal:  s.program.process.Settings(),
		Agent:     s.agent,
		Closed:    s.closed,
		ShellName: c.shellName,
	}
	if d := s.shell; d != nil {
		state, _ := d.integration.State()
		facts.Integration = &state
		facts.Words = d.words
		facts.Image = []byte(d.image)
	}
	return facts
}

func (s *Session) savedState() *savedState {
	c := s.console
	state := &savedState{
		TextEnd:    c.text.end(),
		Transcript: c.text.transcript.State(),
		Scanner:    c.scanner.Unfinished(),
		Phase:      c.phase,
		ExitCode:   c.exitCode,
		Lost:       c.lost,
		Dir:        c.dir,
		LastOutput: saveTime(c.lastOutput),
		LastUse:    saveTime(c.lastUse),
		Positions:  s.positions,
		Keyboard:   c.keyboard.save(),
	}
	if c.display != nil {
		state.Screen.Cols, state.Screen.Rows = c.display.screen.Size()
		state.Screen.State = c.display.screen.State()
	}
	if s.shell != nil {
		state.Shell = s.shell.save()
	}
	return state
}

func (r *Run) save() savedRun {
	return savedRun{
		Command: r.Command, By: r.By, Start: r.start, End: r.end, Code: r.code,
		Began: saveTime(r.began), Took: r.took.Microseconds(), Timeout: r.timeout.Microseconds(),
		Typed: r.typed, Shown: r.shown, StartedAt: r.startedAt,
		Finished: r.finished, TimedOut: r.timedOut, Failed: r.failed,
	}
}

// restore leaves out that it was being stopped. A timeout that has passed starts that again.
func (r *savedRun) restore() *Run {
	run := &Run{
		Command: r.Command, By: r.By, start: r.Start, end: r.End, code: r.Code,
		began: restoreTime(r.Began),
		took:  time.Duration(r.Took) * time.Microsecond, timeout: time.Duration(r.Timeout) * time.Microsecond,
		typed: r.Typed, shown: r.Shown, startedAt: r.StartedAt,
		finished: r.Finished, timedOut: r.TimedOut, failed: r.Failed, done: make(chan struct{}),
	}
	if run.finished {
		close(run.done)
	}
	return run
}

func (k *keyboard) save() savedKeyboard {
	return savedKeyboard{
		Line: k.line, Group: k.group, Stale: k.stale, KernelLine: k.kernelLine,
		StrayReplies: k.strayReplies, Editing: k.editing, RoomInRow: k.roomInRow,
		Driver: k.driver, DrivenAt: saveTime(k.drivenAt), LastInput: saveTime(k.lastInput),
	}
}

func (k *savedKeyboard) restore() keyboard {
	return keyboard{
		line: k.Line, group: k.Group, stale: k.Stale, kernelLine: k.KernelLine,
		strayReplies: k.StrayReplies, editing: k.Editing, roomInRow: k.RoomInRow,
		driver: k.Driver, drivenAt: restoreTime(k.DrivenAt), lastInput: restoreTime(k.LastInput),
	}
}

func (d *shellDriver) save() savedShell {
	p, f := &d.prompt, &d.jobOutput
	return savedShell{
		Drawing: p.drawing, Unmarked: p.unmarked, HideEcho: p.hideEcho, EarlyMark: p.earlyMark,
		LineEditor: d.lineEditor, Flushing: d.flushing, HookLines: f.hookLines,
		GapOpen: f.open, GapKind: f.kind, GapEcho: f.echo, GapReordered: f.reordered,
		GapLine: f.line, GapHeld: f.held, GapCount: f.count,
	}
}

func (d *shellDriver) restore(s *savedShell) {
	d.prompt = promptState{drawing: s.Drawing, unmarked: s.Unmarked, hideEcho: s.HideEcho, earlyMark: s.EarlyMark}
	d.lineEditor = s.LineEditor
	d.jobOutput.hookLines = s.HookLines
	d.jobOutput.gap = gap{
		open: s.GapOpen, kind: s.GapKind, echo: s.GapEcho, reordered: s.GapReordered,
		line: s.GapLine, held: s.GapHeld, count: s.GapCount,
	}
}

func saveTime(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMicro()
}

func restoreTime(microseconds int64) time.Time {
	if microseconds == 0 {
		return time.Time{}
	}
	return time.UnixMicro(microseconds)
}
