//go:build unix

package files

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/history"
)

// model is two agents and a person at work in one project.
type model struct {
	*desk
	random *rand.Rand
	agents [2]history.Cause
	lines  int

	// ids are the changes so far, and contents all that a file has held.
	ids      []string
	contents map[string]bool
	outcomes map[string]int
}

var modelPaths = []string{"a", "b", "c", "d", "d/a", "d/b", "d/e", "d/e/a", "f/a", "f/b"}

func (m *model) anyPath() string { return m.path(modelPaths[m.random.IntN(len(modelPaths))]) }

func (m *model) newLine() string {
	m.lines++
	return fmt.Sprintf("line %d\n", m.lines)
}

func (m *model) newText() (text string) {
	for range 12 {
		text += m.newLine()
	}
	return text
}

// anyLine returns one of a file's lines, or "".
func (m *model) anyLine(path string) (text, line string) {
	data, _ := os.ReadFile(path)
	if lines := slices.Collect(strings.Lines(string(data))); len(lines) > 0 {
		line = lines[m.random.IntN(len(lines))]
	}
	return string(data), line
}

// meddle changes the disk as a program would. What does not fit the tree fails, as it would for a program.
func (m *model) meddle() {
	path := m.anyPath()
	switch m.random.IntN(12) {
	case 0:
		_ = os.RemoveAll(path)
	case 1:
		_ = os.Rename(path, m.anyPath())
	case 2:
		_ = os.Chmod(path, 0o700|fs.FileMode(m.random.IntN(0o100)))
	case 3:
		_ = os.Symlink("/nowhere/"+strings.TrimSpace(m.newLine()), path)
	case 4, 5, 6:
		_ = os.MkdirAll(filepath.Dir(path), 0o755)
		_ = os.WriteFile(path, []byte(m.newText()), 0o644)
	default:
		if text, line := m.anyLine(path); line != "" {
			_ = os.WriteFile(path, []byte(strings.Replace(text, line, m.newLine(), 1)), 0o644)
		}
	}
}

func (m *model) command(by history.Cause) string {
	by.Action = history.ActionCommand
	span, err := m.history.Begin(m.t.Context(), history.Act{Cause: by, Roots: []string{m.dir}})
	must(m.t, err)
	for range 1 + m.random.IntN(4) {
		m.meddle()
	}
	return span.End(m.t.Context()).ID
}

func (m *model) fileTool(by history.Cause) (made Made, err error) {
	ctx, path := m.t.Context(), m.anyPath()
	if real, err := realpath.Resolve(path); err != nil || real != path {
		return Made{}, nil
	}
	var written *Written
	switch m.random.IntN(8) {
	case 0:
		plan, err := m.PlanDelete(ctx, Selection{Root: path, Guarded: func(string) bool { return false }})
		if err != nil {
			return Made{}, err
		}
		done, err := m.Delete(ctx, plan, by, nil)
		must(m.t, err)
		return done.Made, nil
	case 1, 2:
		return m.Move(ctx, Move{By: by, From: path, To: m.anyPath(), Copy: m.random.IntN(2) == 0, Overwrite: true})
	case 3:
		written, err = m.Write(ctx, Write{By: by, Path: path, Content: m.newLine(), Append: true})
	case 4, 5:
		written, err = m.Write(ctx, Write{By: by, Path: path, Content: m.newText()})
	default:
		_, line := m.anyLine(path)
		edited, err := m.Edit(ctx, Edits{By: by, List: []Edit{{Path: path, Old: line, New: m.newLine()}}})
		if err != nil {
			return Made{}, err
		}
		return edited.Made, nil
	}
	if err != nil {
		return Made{}, err
	}
	return written.Made, nil
}

func (m *model) anyUndo(by history.Cause) (Made, error) {
	query := history.Query{Scope: history.Scope{Project: m.dir, Asker: by}}
	switch m.random.IntN(6) {
	case 0:
		query.Own = true
	case 1:
		query.Paths = []string{m.anyPath()}
	case 2:
	default:
		query.ID = m.ids[max(0, len(m.ids)-1-m.random.IntN(8))]
	}
	return m.undoWith(query, m.random.IntN(3) == 0)
}

func (m *model) step() {
	before := m.snapshot()
	by := m.agents[m.random.IntN(2)]
	var made Made
	var err error
	switch kind := m.random.IntN(10); {
	case kind < 2:
		// A person's changes come further apart than history's pause.
		must(m.t, m.history.CatchUp(m.t.Context(), m.dir))
		m.meddle()
	case kind < 4:
		made.UndoID = m.command(by)
	case kind < 7 || len(m.ids) == 0:
		made, err = m.fileTool(by)
	default:
		made, err = m.anyUndo(by)
		if err == nil {
			m.outcomes["undone"]++
			after := m.snapshot()
			redo, err := m.undoWith(history.Query{ID: made.UndoID}, false)
			if len(made.Paths) == 0 {
				m.want(m.t, before)
				return
			}
			must(m.t, err)
			m.want(m.t, before)
			made, err = m.undoWith(history.Query{ID: redo.UndoID}, false)
			must(m.t, err)
			m.want(m.t, after)
		} else if m.outcomes[string(fault.From(err).Code)]++; !fault.Is(err, fault.Conflict) && !fault.Is(err, fault.NotFound) {
			m.t.Fatal(err)
		}
	}
	if err != nil {
		m.want(m.t, before)
	}
	if made.UndoID != "" {
		m.ids = append(m.ids, made.UndoID)
	}
	for _, state := range m.snapshot() {
		if state[0] != 'd' {
			m.contents[state[len("-rw-r--r--"):]] = true
		}
	}
}

// wantAllReachable finds each content that there has been in the diff of some change.
func (m *model) wantAllReachable() {
	ctx := m.t.Context()
	missing := maps.Clone(m.contents)
	for _, state := range m.snapshot() {
		delete(missing, state[len("-rw-r--r--"):])
	}
	listed, err := m.history.List(ctx, history.Listing{Query: history.Query{Scope: history.Scope{Project: m.dir}}, Count: 1 << 20})
	must(m.t, err)
	for _, change := range listed {
		selection, err := m.history.Select(ctx, history.Query{ID: change.ID, Undone: true})
		if errors.Is(err, history.ErrNoChange) {
			continue
		}
		must(m.t, err)
		entries, _, err := m.history.Net(selection)
		must(m.t, err)
		for _, entry := range entries {
			content, err := m.history.Content(entry.Before)
			must(m.t, err)
			delete(missing, string(content))
		}
	}
	if len(missing) > 0 {
		m.t.Fatalf("%d of %d contents cannot be had back: %.300q", len(missing), len(m.contents), slices.Collect(maps.Keys(missing)))
	}
}

// DESKRIG_SEED gives another seed.
func TestAThousandChangesAndUndosLoseNothing(t *testing.T) {
	seed, _ := strconv.ParseUint(os.Getenv("DESKRIG_SEED"), 10, 64)
	for name, watch := range map[string]bool{"watched": true, "scanned": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := &model{desk: newDesk(t), random: rand.New(rand.NewPCG(seed, 1)), contents: map[string]bool{}, outcomes: map[string]int{}}
			m.settings.Watch = watch
			for i, name := range []string{"ann", "bob"} {
				m.agents[i] = history.Cause{Author: history.Author{Agent: name, ID: name}, Project: m.dir}
			}
			m.command(m.agents[0])
			type checkpoint struct {
				time time.Time
				tree map[string]string
			}
			var checkpoints []checkpoint
			for step := range 1000 {
				if step%50 == 0 {
					must(t, m.history.CatchUp(t.Context(), m.dir))
					checkpoints = append(checkpoints, checkpoint{time.Now(), m.snapshot()})
				}
				if step%170 == 169 {
					m.openAt(string(m.home))
				}
				m.step()
			}
			m.wantAllReachable()
			for _, back := range slices.Backward(checkpoints) {
				_, err := m.undoWith(history.Query{Scope: history.Scope{Project: m.dir}, Since: back.time}, false)
				must(t, err)
				m.want(t, back.tree)
			}
			if m.outcomes["undone"] < 100 || m.outcomes["CONFLICT"] < 10 || len(m.contents) < 200 {
				t.Errorf("too little happened: %v, with %d contents", m.outcomes, len(m.contents))
			}
		})
	}
}
