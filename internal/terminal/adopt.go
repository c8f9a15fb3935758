package terminal

import (
	"cmp"
	"encoding/binary"
	"errors"
	"os"
	"slices"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/deskrig/deskrig/internal/base/secret"
	"github.com/deskrig/deskrig/internal/terminal/escape"
	"github.com/deskrig/deskrig/internal/terminal/journal"
	"github.com/deskrig/deskrig/internal/terminal/keeper"
	"github.com/deskrig/deskrig/internal/terminal/pty"
	"github.com/deskrig/deskrig/internal/terminal/shell"
	"github.com/deskrig/deskrig/internal/terminal/textlog"
	"github.com/deskrig/deskrig/internal/terminal/transcript"
)

// adoptAll takes over what a running keeper holds. It returns the programs that it
// could not, such as one whose daemon died as it started.
func (r *Registry) adoptAll() (forfeited []*keeper.Held) {
	client, inherited, err := keeper.Attach(r.keeper.Options)
	if err != nil {
		return nil
	}
	r.keeper.client = client
	r.keeper.inherited = inherited.Notes
	var adopting sync.WaitGroup
	for _, held := range inherited.Programs {
		adopting.Go(func() {
			s, err := r.adopt(client, held)
			r.mu.Lock()
			defer r.mu.Unlock()
			if err != nil {
				r.keeper.Log.Warn("a session cannot be taken over", "session", held.Tree.Name, "error", err)
				forfeited = append(forfeited, held)
				return
			}
			r.sessions[s.ID] = s
		})
	}
	adopting.Wait()
	return forfeited
}

func (r *Registry) adopt(client *keeper.Client, held *keeper.Held) (*Session, error) {
	if len(held.Files) == 0 {
		return nil, errors.New("there was no room for its descriptors")
	}
	shared, err := journal.Open(held.Files[0])
	_ = held.Files[0].Close()
	if err != nil {
		return nil, err
	}
	saved, err := readJournal(shared)
	var s *Session
	if err == nil {
		s, err = r.rebuild(held, saved)
	}
	if err != nil {
		shared.Close()
		return nil, err
	}
	s.heldBy(client, shared)
	s.catchUp(saved)
	return s, nil
}

// savedSession is what a journal's records add up to. Its bytes are the journal's own.
type savedSession struct {
	facts  savedFacts
	state  savedState
	runs   []savedRun
	screen [][]byte
	times  [][]byte
	undos  [][]byte
}

func readJournal(shared *journal.Journal) (*savedSession, error) {
	var saved savedSession
	var facts, state []byte
	var runs [][]byte
	for kind, content := range shared.Records() {
		switch kind {
		case factsRecord:
			facts = content
		case stateRecord:
			state = content
			saved.undos = nil
		case runRecord:
			runs = append(runs, content)
		case screenRecord:
			saved.screen = append(saved.screen, content)
		case timeRecord:
			saved.times = append(saved.times, content)
		case undoRecord:
			saved.undos = append(saved.undos, content)
		}
	}
	if state == nil {
		return nil, errors.New("its state was never saved")
	}
	decode := func(data []byte, into any) error { return json.Unmarshal(data, into, jsontext.AllowInvalidUTF8(true)) }
	err := cmp.Or(decode(facts, &saved.facts), decode(state, &saved.state))
	for _, content := range runs[max(len(runs)-maxHistory, 0):] {
		var run savedRun
		err = cmp.Or(err, decode(content, &run))
		saved.runs = append(saved.runs, run)
	}
	return &saved, err
}

// rebuild makes the session as it was at its last commit.
func (r *Registry) rebuild(held *keeper.Held, saved *savedSession) (*Session, error) {
	facts := &saved.facts
	s := &Session{
		ID:        held.Tree.Name,
		Kind:      facts.Kind,
		Project:   facts.Project,
		Creator:   r.keeper.RestoreCreator(facts.Creator),
		Confined:  facts.Confined,
		client:    facts.Client,
		created:   facts.Created,
		env:       facts.Env,
		name:      facts.Name,
		agent:     facts.Agent,
		closed:    facts.Closed,
		positions: saved.state.Positions,
		keeper:    r.keeper,
		program:   newProgram(&r.lister),
		storage:   r.storageFor(held.Tree.Name),
	}
	s.storage.kept = true
	s.program.tree = held.Tree.StartedAfter(facts.Created)
	s.program.exit = held.Exited
	var err error
	s.program.process, err = pty.Adopt(s.program.tree, held.Files[1:], facts.Terminal, s.receive)
	if err != nil {
		return nil, err
	}
	s.console = s.rebuildConsole(saved)
	s.console.input.kept = held.Input
	if s.Kind == Shell {
		integration := shell.Resume(s.storage.scriptDir(), cmp.Or(facts.Integration, &shell.State{}))
		if integration == nil {
			return nil, errors.New("its shell is unknown")
		}
		s.shell = newShellDriver(s.console, integration, facts.Words)
		s.shell.image = string(facts.Image)
		s.shell.restore(&saved.state.Shell)
	}
	s.program.cleanUp = func() {
		if s.shell != nil {
			s.shell.integration.Close()
		}
		_ = os.RemoveAll(s.storage.scriptDir())
		s.console.text.log.Close()
	}
	s.assemble(r.notifyInput)
	return s, nil
}

func (s *Session) rebuildConsole(saved *savedSession) *console {
	state := &saved.state
	c := &console{
		id:          s.ID,
		kind:        s.Kind,
		program:     s.program,
		listChanged: s.storage.listChanged,
		phase:       state.Phase,
		exitCode:    state.ExitCode,
		lost:        state.Lost,
		shellName:   saved.facts.ShellName,
		dir:         state.Dir,
		text:        saved.text(s.storage.dir),
		keyboard:    state.Keyboard.restore(),
		lastOutput:  restoreTime(state.LastOutput),
		lastUse:     restoreTime(state.LastUse),
	}
	c.scanner.Scan(state.Scanner, c.text.transcript) // it is unfinished, so no token comes of it
	for _, run := range slices.Concat(saved.runs, state.Runs) {
		c.history.add(run.restore())
	}
	if size := &state.Screen; size.Cols > 0 {
		c.display = newDisplay(size.Cols, size.Rows, s.env)
		c.display.screen.Scrollback = max(size.Scrollback, c.display.screen.Scrollback)
		var scanner escape.Scanner
		for _, shown := range saved.screen {
			scanner.Scan(shown, c.display.screen)
		}
		c.display.screen.Restore(size.State)
		c.text.transcript.SetWidth(size.Cols)
	}
	return c
}

// text puts the log in dir back as it was at the last commit.
func (saved *savedSession) text(dir string) sessionText {
	const wordSize = 8
	word := func(data []byte) int64 { return int64(binary.LittleEndian.Uint64(data)) }
	end := saved.state.TextEnd
	intact := end
	for _, undo := range saved.undos {
		intact = min(intact, word(undo))
	}
	retracted := make([]byte, end-intact)
	for _, undo := range slices.Backward(saved.undos) {
		copy(retracted[word(undo)-intact:], undo[wordSize:])
	}
	log := textlog.Resume(dir, intact)
	log.Append(retracted)

	masker := (*secret.Masker)(nil).With(saved.facts.Secrets...)
	text := sessionText{log: log, transcript: transcript.New(log, masker), masker: masker}
	text.transcript.Restore(&saved.state.Transcript)
	for _, pairs := range saved.times {
		for pair := range slices.Chunk(pairs, 2*wordSize) {
			text.addTimestamp(timestamp{second: word(pair), offset: word(pair[wordSize:])})
		}
	}
	return text
}

// catchUp handles the output since the last commit again, and starts the session's goroutines.
func (s *Session) catchUp(saved *savedSession) {
	c := s.console
	k := c.checkpoint
	c.mu.Lock()
	if !s.storage.exists() { // the home folder was deleted
		s.save()
	}
	k.handled = saved.state.Handled
	k.due = true
	c.text.log.Protect(saved.state.TextEnd, k)
	c.mu.Unlock()
	s.receive(k.journal.Unsaved(k.handled))

	c.mu.Lock()
	defer c.mu.Unlock()
	workers := &s.program.workers
	if s.shell != nil {
		s.resumeShell(saved.state.Shell.Flushing)
	}
	if run := c.history.last(); run != nil && !run.finished {
		run.startTimer(s.stopper.timeOut)
	}
	if c.phase == ended {
		close(s.program.exited) // the janitor releases it
	} else {
		workers.Go(s.awaitExit)
	}
	workers.Go(s.program.process.Follow)
	workers.Go(s.letGo)
	switch {
	case s.closed:
		go s.Stop(Grace)
	case s.Kind == OneShot:
		workers.Go(func() { endStuckEditors(s) })
	}
}

// resumeShell finishes what the last daemon was in the middle of. It needs the console's lock.
func (s *Session) resumeShell(wasFlushing bool) {
	c := s.console
	if wasFlushing {
		shellOutput{s.shell}.flush()
	}
	run := c.history.last()
	switch {
	case c.phase != queued || run.typed:
	case s.shell.prompt.hideEcho:
		// The trigger may not have been typed, which the probes of this wait would mend.
		s.program.workers.Go(func() { s.detector.awaitStart(run) })
	default:
		c.history.dropLast()
		c.phase = atPrompt
	}
}
