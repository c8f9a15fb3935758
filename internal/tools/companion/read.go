package companion

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/tools/desktop"

	"github.com/deskrig/deskrig/internal/agents/tasks"
	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/companion/document"
	"github.com/deskrig/deskrig/internal/tool"
)

const (
	keptReads = 16

	// maxStalls is how many views in a row may move and yet show no new text, as
	// over a large picture.
	maxStalls = 4
)

// read is one run of the background reader. The toolset's lock guards its
// state and text.
type read struct {
	event.Signal
	owner  string
	cancel context.CancelFunc

	state readState
	text  string
}

type readState struct {
	TaskID   string `json:"task_id"`
	Status   string `json:"status"`
	Progress string `json:"progress"`
	Pages    int    `json:"page_count"`
	Source   string `json:"source,omitempty"`
	Outline  string `json:"edge_outline"`
}

const running = "running"

type readStartInput struct {
	TaskID string `json:"task_id" desc:"Default: the task that you work on; cancelling it stops the reader"`
	Text   string `json:"text" desc:"The person's request; \"until Chapter 3\" or \"读到第三章\" in it stops there"`
	Until  string `json:"until" desc:"The heading to stop at"`
	Window string `json:"window" desc:"Id, or part of a title; default the active one"`
	Source string `json:"source" desc:"Use only this" enum:"accessibility,ocr"`
}

func (t *Toolset) readStart() tool.Tool {
	return tool.Define(tool.Spec[readStartInput, readState]{
		Name:        "companion_doc_read_start",
		Description: "Read a document's window in the background: through accessibility, or else by scrolling with OCR, which takes seconds a page. Needs the desktop toolset. Get the text with companion_doc_read_status.",
		Effects:     tool.Always[readStartInput](tool.Effects{Screen: true}),
		Run: func(_ context.Context, c *tool.Caller, in *readStartInput) (*readState, error) {
			id := cmp.Or(in.TaskID, TaskOf(t.Queue, c), "read_"+strings.ToLower(rand.Text()[:10]))
			t.mu.Lock()
			defer t.mu.Unlock()
			if i := slices.IndexFunc(t.reads, func(r *read) bool { return r.state.Status == running }); i >= 0 {
				if r := t.reads[i]; r.owner == c.ID && r.state.TaskID == id {
					return new(r.state), nil
				}
				return nil, fault.New(fault.Busy, "The reader is at work for %s. Wait for it, or cancel it, with companion_doc_read_status.", t.reads[i].state.TaskID)
			}
			ctx, cancel := context.WithCancel(t.Life)
			r := &read{owner: c.ID, cancel: cancel, state: readState{TaskID: id, Status: running, Progress: "Starting"}}
			t.reads = append(t.reads[max(0, len(t.reads)+1-keptReads):], r)
			t.background.Go(func() { t.runReader(ctx, c, r, *in) })
			return new(r.state), nil
		},
	})
}

type readStatusInput struct {
	TaskID string `json:"task_id" desc:"Default: your latest read"`
	Wait   int    `json:"wait" desc:"ms to wait for its end; default 0" min:"0" max:"2147483647"`
	Cancel bool   `json:"cancel" desc:"Stop it, keeping what it has read"`
	Offset int    `json:"offset" desc:"From a cut result, to read on" min:"0"`
	Limit  int    `json:"limit" desc:"Body bytes; default 12000" min:"4" max:"1048576"`
}

func (t *Toolset) readStatus() tool.Tool {
	return tool.Define(tool.Spec[readStatusInput, readStatus]{
		Name:        "companion_doc_read_status",
		Description: "How a background read stands (running, done, failed or cancelled), with an outline and the text so far.",
		Run: func(ctx context.Context, c *tool.Caller, in *readStatusInput) (*readStatus, error) {
			r := t.findRead(c, in.TaskID)
			if r == nil {
				return nil, fault.New(fault.NotFound, "You have no such read. Start one with companion_doc_read_start.")
			}
			if in.Cancel {
				r.cancel()
			} else {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, time.Duration(in.Wait)*time.Millisecond)
				defer cancel()
			}
			for {
				changed := r.Changed()
				t.mu.Lock()
				state, text := r.state, r.text
				t.mu.Unlock()
				if state.Status != running || ctx.Err() != nil {
					return readResult(state, text, in), nil
				}
				select {
				case <-changed:
				case <-ctx.Done():
				}
			}
		},
	})
}

func (t *Toolset) findRead(c *tool.Caller, id string) *read {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, r := range slices.Backward(t.reads) {
		if r.owner == c.ID && (id == "" || r.state.TaskID == id) {
			return r
		}
	}
	return nil
}

type readStatus struct {
	tool.Content
	readState
	Offset    int  `json:"offset"`
	Truncated bool `json:"truncated,omitempty"`
	Remaining int  `json:"remaining,omitempty"`
}

func readResult(state readState, text string, in *readStatusInput) *readStatus {
	body, to := tool.Page(text, in.Offset, in.Limit)
	return &readStatus{Content: tool.Content{Body: body}, readState: state, Offset: to, Truncated: to < len(text), Remaining: len(text) - to}
}

func (t *Toolset) runReader(ctx context.Context, c *tool.Caller, r *read, in readStartInput) {
	defer r.cancel()
	t.background.Go(func() { // nobody would read the text, and the person's window would go on scrolling
		select {
		case <-agentOf(c).Gone:
			r.cancel()
		case <-ctx.Done():
		}
	})
	id := r.state.TaskID
	defer t.Queue.Observe(func(e tasks.Event) {
		if e.Task != nil && e.Task.ID == id && e.Task.State != tasks.Working {
			r.cancel()
		}
	})()
	publish := func(change func()) {
		t.mu.Lock()
		defer t.mu.Unlock()
		change()
		r.Notify()
	}
	ending, err := t.readWindow(ctx, c, in, func(source, text string) {
		progress := ""
		publish(func() {
			r.text, r.state.Source, r.state.Outline = text, source, document.Outline(text)
			r.state.Pages++
			r.state.Progress = fmt.Sprintf("Read page %d", r.state.Pages)
			progress = r.state.Progress
		})
		if TaskOf(t.Queue, c) == id {
			_, _ = t.Queue.Report(id, agentOf(c), "read", progress)
		}
	})
	publish(func() {
		switch {
		case ctx.Err() != nil:
			r.state.Status = "cancelled"
		case err != nil:
			r.state.Status, r.state.Progress = "failed", err.Error()
		default:
			r.state.Status, r.state.Progress = "done", ending
			t.Model.Outline(r.text, func(outline string) { publish(func() { r.state.Outline = outline }) })
		}
	})
}

// readWindow calls show with the text so far after each page, and returns why
// it stopped.
func (t *Toolset) readWindow(ctx context.Context, c *tool.Caller, in readStartInput, show func(source, text string)) (string, error) {
	cfg, _ := t.Config.Get()
	var pages document.Pages
	lastView, stalls := "", 0
	window, source, section := in.Window, in.Source, cmp.Or(in.Until, document.SectionIn(in.Text))
	for range cfg.DocRead.MaxPages {
		seen, err := desktop.ReadText.Call(ctx, c.Conn, desktop.ReadTextInput{
			ReadInput: desktop.ReadInput{Window: window, Limit: tool.MaxLimit}, Source: source,
		})
		if err != nil {
			return "", err
		}
		text, more := seen.Body, false
		window, source = seen.Window, string(seen.Source)
		if source == "ocr" {
			stalls++
			if pages.Add(seen.Body) {
				stalls = 0
			}
			// The end shows the same text twice; a picture may show none.
			more = stalls <= maxStalls && (seen.Body != lastView || strings.TrimSpace(seen.Body) == "")
			text, lastView = pages.Text(), seen.Body
		}
		text, reached := document.Before(text, section)
		show(source, text)
		switch {
		case reached:
			return "Stopped at " + section, nil
		case seen.Truncated:
			return "Stopped after 1 MiB; screen_read_text reads on", nil
		case !more:
			return "Reached the end", nil
		}
		if err := t.turnPage(ctx, c, window); err != nil {
			return "", err
		}
	}
	return "Stopped at max_pages under [doc_read], before the end", nil
}

func (t *Toolset) turnPage(ctx context.Context, c *tool.Caller, window string) error {
	for {
		err := t.scroll(ctx, c, &tasks.Duplex{}, window, -scrollStep)
		if err == nil {
			_, err = desktop.WaitForScreen.Call(ctx, c.Conn, desktop.ScreenWaitInput{Until: "settled", Wait: 3000})
		}
		if !fault.Is(err, fault.ConsentPending) || ctx.Err() != nil {
			return err
		}
	}
}
