package desktop

import (
	"context"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/tool"
)

// ReadInput is the arguments of ui_snapshot.
type ReadInput struct {
	Window   string `json:"window" desc:"Id, or part of a title or app name; default the active one"`
	Query    string `json:"query" desc:"Only the section under this heading, and the lines with this text"`
	Ref      string `json:"ref" desc:"Only this element, or this heading's section"`
	Headings bool   `json:"headings" desc:"Only the headings, with their offsets"`
	Offset   int    `json:"offset" desc:"From a cut result, to read on" min:"0"`
	Limit    int    `json:"limit" desc:"Bytes; default 12000, at most 1048576" min:"4" max:"1048576"`
	OnMonitor
}

// WindowText is the result of the tools that read a window.
type WindowText struct {
	tool.Content
	Window     string         `json:"window"`
	Title      string         `json:"title"`
	Source     desktop.Source `json:"source"`
	Monitor    *int           `json:"monitor,omitempty"`
	Size       int            `json:"size"`
	Offset     int            `json:"offset"`
	Truncated  bool           `json:"truncated,omitempty"`
	Remaining  int            `json:"remaining,omitempty"`
	Matches    *int           `json:"matches,omitempty"`
	Note       string         `json:"note,omitempty"`
	Incomplete bool           `json:"incomplete,omitempty"`
}

func (in *ReadInput) read(ctx context.Context, desk *desktop.Desk, from desktop.Source) (*WindowText, error) {
	want := desktop.Selection{Source: from, Ref: in.Ref, Query: strings.TrimSpace(in.Query), Headings: in.Headings}
	switch {
	case want.Headings && want.Query != "":
		return nil, fault.New(fault.InvalidArgument, "Both query and headings are given. Give one of them.")
	case want.Ref != "" && from == desktop.OCR:
		return nil, fault.New(fault.InvalidArgument, "OCR knows no elements. Leave out ref or source.")
	}
	w, err := windowOf(ctx, desk, in.Window, in.Ref)
	if err != nil {
		return nil, err
	}
	got, err := desk.Read(ctx, w, want, in.Offset > 0)
	if err != nil {
		return nil, err
	}
	if in.Offset > len(got.Text) {
		return nil, fault.New(fault.InvalidArgument,
			"Offset %d is past the end of the text, which has %d bytes. Start again from 0.", in.Offset, len(got.Text))
	}
	screens, err := desk.Screens(ctx)
	if err != nil {
		return nil, err
	}
	body, end := tool.Page(got.Text, in.Offset, in.Limit)
	info := describe(w, screens)
	out := &WindowText{
		Content: tool.Content{Body: body}, Window: info.ID, Title: info.Title, Source: got.Source, Size: len(got.Text), Offset: end,
		Truncated: end < len(got.Text), Remaining: len(got.Text) - end, Incomplete: got.Incomplete, Note: got.Note,
	}
	if want.Query != "" {
		out.Matches = &got.Matches
	}
	if from == desktop.Outline {
		out.Monitor = info.Monitor
	}
	return out, nil
}

// windowOf returns the window that a ref belongs to or, without one, that is named.
func windowOf(ctx context.Context, desk *desktop.Desk, name, ref string) (driver.Window, error) {
	if ref != "" {
		target, err := desk.Element(ref)
		if err != nil {
			return driver.Window{}, err
		}
		name = desktop.WindowID(target.Window)
	}
	return desk.Window(ctx, name)
}

// ReadTextInput is the arguments of screen_read_text.
type ReadTextInput struct {
	ReadInput
	Source string `json:"source" desc:"Use only this" enum:"accessibility,ocr"`
}

func (t toolset) readText() tool.Tool {
	return looking(t, ReadText,
		"A window's whole text, also what is scrolled away, through accessibility; "+
			"failing that, the visible part by OCR, which takes seconds. In a long text, use query or headings. "+
			"If truncated, call again with the returned offset.",
		func(ctx context.Context, desk *desktop.Desk, in *ReadTextInput) (*WindowText, error) {
			return in.read(ctx, desk, desktop.Source(in.Source))
		})
}

func (t toolset) uiSnapshot() tool.Tool {
	return looking(t, "ui_snapshot",
		"A window's accessibility tree, a node to a line: role, name, [ref] for ui_act, value, state, and @x,y if it is on screen. "+
			"A sheet shows its cells in view. Password fields are never read. If truncated, call again with the returned offset.",
		func(ctx context.Context, desk *desktop.Desk, in *ReadInput) (*WindowText, error) {
			return in.read(ctx, desk, desktop.Outline)
		})
}
