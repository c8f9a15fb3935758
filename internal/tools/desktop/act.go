package desktop

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop"
	"github.com/deskrig/deskrig/internal/desktop/a11y"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/tool"
)

// maxSteps is about what fits in one call's time, since each may wait for its app.
const maxSteps = 50

type step struct {
	Ref    string  `json:"ref" desc:"From ui_snapshot"`
	Action string  `json:"action" enum:"press,click,focus,set_text,scroll_to,menu,key,type"`
	Text   *string `json:"text" is:"secret"`
	Cell   string  `json:"cell" desc:"With a sheet's ref, such as B5"`
}

// resolve checks a step, and looks up its element.
func (s step) resolve(desk *desktop.Desk) (desktop.Step, error) {
	resolved := desktop.Step{Action: a11y.Action(s.Action), Cell: s.Cell}
	if s.Action == "click" {
		resolved.Action = a11y.Press
	}
	takesText := resolved.OnWindow() || resolved.Action == a11y.SetText
	switch {
	case s.Action == "":
		return resolved, fault.New(fault.InvalidArgument, `Argument "action" is missing. Give it, or steps.`)
	case takesText != (s.Text != nil):
		return resolved, fault.New(fault.InvalidArgument,
			`Argument "text" goes with the actions set_text, menu, key and type, and only with them. Give both or neither.`)
	case resolved.OnWindow() && s.Ref != "":
		return resolved, fault.New(fault.InvalidArgument,
			"The action %s goes to a window. Leave out ref, or focus it in an earlier step.", s.Action)
	case !resolved.OnWindow() && s.Ref == "":
		return resolved, fault.New(fault.InvalidArgument, `Argument "ref" is missing. Take one from ui_snapshot.`)
	}
	if takesText {
		resolved.Text = *s.Text
	}
	if s.Ref != "" {
		target, err := desk.Element(s.Ref)
		if err != nil {
			return resolved, err
		}
		resolved.Target = target
	}
	return resolved, resolved.Check()
}

type actInput struct {
	Steps  []step `json:"steps" desc:"Up to 50, in order. The result then says what changed" is:"secret"`
	Window string `json:"window" desc:"For menu, key and type; default that of the refs, or the active one"`
	step
	input

	resolved []desktop.Step
	window   driver.Window
}

func (in *actInput) plan(ctx context.Context) (string, error) {
	steps := in.Steps
	switch {
	case len(steps) == 0:
		steps = []step{in.step}
	case in.step != step{}:
		return "", fault.New(fault.InvalidArgument, "Both steps and a single action are given. Put the action among the steps.")
	case len(steps) > maxSteps:
		return "", fault.New(fault.TooLarge,
			"There are %d steps, and at most %d are taken at once. Send them in parts.", len(steps), maxSteps)
	}
	var lines []string
	firstRef := ""
	for i, s := range steps {
		resolved, err := s.resolve(in.desk)
		if err != nil && len(in.Steps) > 0 {
			return "", fault.New(fault.From(err).Code, "Step %d is wrong, so none was taken. %w", i+1, err)
		} else if err != nil {
			return "", err
		}
		if firstRef == "" && in.Window == "" {
			firstRef = s.Ref
		}
		in.resolved = append(in.resolved, resolved)
		lines = append(lines, resolved.String())
	}
	if len(in.Steps) == 0 && !in.resolved[0].OnWindow() {
		return lines[0], nil
	}
	// It is found before consent is asked, since the question takes the focus.
	w, err := windowOf(ctx, in.desk, in.Window, firstRef)
	in.window = w
	return fmt.Sprintf("In %.80q:\n%s", w.Title, strings.Join(lines, "\n")), err
}

func (t toolset) uiAct() tool.Tool {
	return acting(t, action[actInput]{
		name: "ui_act",
		description: "Operate a window, in one action or many steps. On a ref: press, or click, also toggles, selects and expands; " +
			"set_text sets a field, an option by its label, a slider, a date (2026-12-31) or a sheet's cell. " +
			`Without a ref: menu (text "File > Save"), key ("ctrl+s") and type. A ref whose element has gone or changed is refused.`,
		plan: func(ctx context.Context, in *actInput) (string, error) { return in.plan(ctx) },
		run: func(ctx context.Context, controller *desktop.Controller, in *actInput) (*Acted, error) {
			if len(in.Steps) == 0 {
				return nil, controller.Do(ctx, in.window, in.resolved[0])
			}
			changes, err := controller.DoAll(ctx, in.window, in.resolved)
			if err != nil {
				return nil, err
			}
			return &Acted{Content: tool.Content{Body: cmp.Or(changes, "Nothing has changed in the tree.")}, Done: len(in.Steps)}, nil
		},
	})
}
