package terminal

import (
	"encoding/binary"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/terminal/journal"
	"github.com/deskrig/deskrig/internal/terminal/screen"
)

// The kinds of a journal's records. Of facts and states, the last one counts.
const (
	factsRecord  = 'F' // savedFacts
	stateRecord  = 'S' // savedState, which ends a commit
	runRecord    = 'R' // savedRun, of a command that is over
	screenRecord = 'D' // what a viewer would get
	timeRecord   = 'T' // pairs of a second and an offset
	undoRecord   = 'U' // an offset, and text that has since been taken back from there
)

// savedScrollback is how much of a screen's past outlives the daemon.
const savedScrollback = 128 << 10

// checkpoint writes a session's state to its journal. Output alone needs no commit: the
// next daemon cuts the text back to where the last state says, and handles the inbox
// again. Whatever else changes the state, such as a key or a read, commits:
//
//	commit   the trigger is typed
//	inbox    "hi\n" End PromptStart "$ " PromptEnd
//	commit   the caller has read to offset 3
//
// Its methods need the console's lock.
type checkpoint struct {
	session *Session
	journal *journal.Journal

	// handled is how much of the journal's output the state accounts for.
	handled int64

	// receiving is set while output is half handled. A commit is then only made due.
	receiving, due bool

	// begun says that the records are this daemon's, and the rest what they already have.
	begun     bool
	facts     factsVersion
	lastStamp int64
	encoded   []byte
}

// factsVersion changes when savedFacts does.
type factsVersion struct {
	masker                 *secret.Masker
	name, shellName, image string
	integration            int
	agent                  Agent
	closed                 bool
}

// commit saves the state for the next daemon, if the keeper holds the session.
func (c *console) commit() {
	switch k := c.checkpoint; {
	case k == nil:
	case k.receiving:
		k.due = true
	default:
		k.commit()
	}
}

// received is called by the reader of output, once that has been handled.
func (k *checkpoint) received() {
	k.receiving = false
	// Output that was on its way when the keeper got the program is in no inbox.
	missedInbox := k.handled == k.journal.Filled()
	k.handled = k.journal.Filled()
	if k.due || missedInbox || k.journal.Crowded() {
		k.commit()
		k.journal.Recycle()
	}
}

func (k *checkpoint) commit() {
	s := k.session
	c := s.console
	var shown []byte
	resized := false
	if d := c.display; d != nil {
		shown, resized = d.takeUnsaved()
	}
	afresh := !k.begun || resized || k.journal.Long(len(shown))
	if afresh {
		k.journal.Restart()
		k.begun = true
		k.lastStamp = 0
		if c.display != nil {
			shown = c.display.screen.Replay(savedScrollback)
		}
	}
	if version := s.factsVersion(); afresh || version != k.facts {
		k.facts = version
		k.add(factsRecord, s.savedFacts())
	}
	if len(shown) > 0 {
		k.journal.Add(screenRecord, shown)
	}
	k.addTimes(c.text.timestamps)
	state := s.savedState()
	state.Handled = k.handled
	state.Runs = k.addRuns(c.history, afresh)
	k.add(stateRecord, state)
	k.journal.Commit()
	k.due = false
	c.text.log.Protect(state.TextEnd, k)
}

// Retracting saves text that the last state counts on, before a redraw takes it back.
func (k *checkpoint) Retracting(offset int64, text []byte) {
	k.journal.Add(undoRecord, append(binary.LittleEndian.AppendUint64(nil, uint64(offset)), text...))
	k.journal.Commit()
}

func (k *checkpoint) add(kind byte, value any) {
	buffer := appender{k.encoded[:0]}
	_ = json.MarshalWrite(&buffer, value, jsontext.AllowInvalidUTF8(true))
	k.journal.Add(kind, buffer.data)
	if kind == stateRecord {
		k.encoded = buffer.data
	}
}

type appender struct{ data []byte }

func (a *appender) Write(data []byte) (int, error) {
	a.data = append(a.data, data...)
	return len(data), nil
}

// addRuns records each command once, when it is over, and returns those that are not.
func (k *checkpoint) addRuns(runs history, afresh bool) (open []savedRun) {
	first := len(runs)
	for first > 0 && (afresh || !runs[first-1].saved) {
		first--
	}
	for _, run := range runs[first:] {
		run.saved = len(open) == 0 && run.isDone()
		if run.saved {
			k.add(runRecord, run.save())
		} else {
			open = append(open, run.save())
		}
	}
	return open
}

func (k *checkpoint) addTimes(stamps []timestamp) {
	first := len(stamps)
	for first > 0 && stamps[first-1].second > k.lastStamp {
		first--
	}
	var pairs []byte
	for _, stamp := range stamps[first:] {
		pairs = binary.LittleEndian.AppendUint64(pairs, uint64(stamp.second))
		pairs = binary.LittleEndian.AppendUint64(pairs, uint64(stamp.offset))
		k.lastStamp = stamp.second
	}
	if len(pairs) > 0 {
		k.journal.Add(timeRecord, pairs)
	}
}

// takeUnsaved returns what has been shown since the last call, valid until more is. If
// resized is set, that is not enough to bring a copy of the screen up to date.
func (d *display) takeUnsaved() (shown []byte, resized bool) {
	shown, resized = d.unsaved, d.resized
	d.unsaved = d.unsaved[:0]
	d.resized = false
	return shown, resized
}

// savedScreen is a display's size and state. Its content is in the screen records.
type savedScreen struct {
	Cols int `json:"cols"`
	Rows int `json:"rows"`
	screen.State
}
