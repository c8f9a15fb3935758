package desktop

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/tool"
)

type ReadInput struct {
	Window string `json:"window" desc:"Id, or part of a title or app name; default the active one"`
	Offset int    `json:"offset" desc:"From a cut result, to read on" min:"0"`
	Limit  int    `json:"limit" desc:"Bytes; default 12000, at most 1048576" min:"4" max:"1048576"`
	OnMonitor
}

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
	Incomplete bool           `json:"incomplete,omitempty"`
}

func (in *ReadInput) read(ctx context.Context, desk *desktop.Desk, from desktop.Source) (*WindowText, error) {
	w, err := desk.Window(ctx, in.Window)
	if err != nil {
		return nil, err
	}
	got, err := desk.Read(ctx, w, from, in.Offset > 0)
	if err != nil {
		return nil, err
	}
	if in.Offset > len(got.Text) {
		return nil, fault.New(fault.InvalidArgument, "Offset %d is past the end of the text, which has %d bytes. Start again from 0.", in.Offset, len(got.Text))
	}
	screens, err := desk.Screens(ctx)
	if err != nil {
		return nil, err
	}
	body, end := tool.Page(got.Text, in.Offset, in.Limit)
	info := describe(w, screens)
	out := &WindowText{
		Content: tool.Content{Body: body}, Window: info.ID, Title: info.Title, Source: got.Source, Size: len(got.Text), Offset: end,
		Truncated: end < len(got.Text), Remaining: len(got.Text) - end, Incomplete: got.Incomplete,
	}
	if from == desktop.Outline {
		out.Monitor = info.Monitor
	}
	return out, nil
}

type ReadTextInput struct {
	ReadInput
	Source string `json:"source" desc:"Use only this" enum:"accessibility,ocr"`
}

func (t toolset) readText() tool.Tool {
	return looking(t, ReadText,
		"A window's whole text, also what is scrolled away, through accessibility; failing that, the visible part by OCR, which takes seconds. If truncated, call again with the returned offset.",
		func(ctx context.Context, desk *desktop.Desk, in *ReadTextInput) (*WindowText, error) {
			return in.read(ctx, desk, desktop.Source(in.Source))
		})
}

func (t toolset) uiSnapshot() tool.Tool {
	return looking(t, "ui_snapshot",
		"A window's accessibility tree, a node to a line: role, name, [ref] for ui_act, value, state, and @x,y if it is on screen. Password fields are never read. If truncated, call again with the returned offset.",
		func(ctx context.Context, desk *desktop.Desk, in *ReadInput) (*WindowText, error) {
			return in.read(ctx, desk, desktop.Outline)
		})
}

type actInput struct {
	Ref    string  `json:"ref" desc:"From ui_snapshot" required:"true"`
	Action string  `json:"action" required:"true" enum:"press,click,focus,set_text,scroll_to"`
	Text   *string `json:"text" desc:"For set_text: replaces the value" is:"secret"`
	input

	target a11y.Target
}

func (t toolset) uiAct() tool.Tool {
	return acting(t, action[actInput]{
		name:        "ui_act",
		description: "Operate an element by its ref. press, or click, does what a click would: it also toggles, selects and expands. A ref whose element has gone or changed is refused.",
		plan: func(_ context.Context, in *actInput) (detail string, err error) {
			if in.Action == "click" {
				in.Action = string(a11y.Press)
			}
			if (in.Action == string(a11y.SetText)) != (in.Text != nil) {
				return "", fault.New(fault.InvalidArgument, "Argument \"text\" goes with the action set_text, and only with it. Give both or neither.")
			}
			in.Text = cmp.Or(in.Text, new(string))
			in.target, err = in.desk.Element(strings.Trim(in.Ref, "[]"))
			return fmt.Sprintf("The %s %.80q in %.80q: %s", in.target.Role, in.target.Name, in.target.Window.Title, in.Action), cmp.Or(err, desktop.CheckText(*in.Text))
		},
		run: func(ctx context.Context, hands *desktop.Hands, in *actInput) (*Acted, error) {
			return nil, hands.Act(ctx, in.target, a11y.Action(in.Action), *in.Text)
		},
	})
}
