package desktop

import (
	"context"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop"
	"github.com/deskrig/deskrig/internal/desktop/keys"
	"github.com/deskrig/deskrig/internal/tool"
)

type chordInput struct {
	withHold
	input
	chord []keys.Key
}

type withHold struct {
	Hold int `json:"hold" desc:"Milliseconds to keep it down" min:"0" max:"30000"`
}

func (in withHold) length() time.Duration { return time.Duration(in.Hold) * time.Millisecond }

func (in *chordInput) press(ctx context.Context, controller *desktop.Controller) error {
	if in.Hold > 0 {
		return controller.HoldKeys(ctx, in.chord, in.length())
	}
	return controller.Press(ctx, in.chord...)
}

func (in *chordInput) plan(names ...string) (detail string, err error) {
	in.chord, err = keys.Chord(names...)
	return "Press " + strings.Join(names, "+"), err
}

type pressInput struct {
	Key string `json:"key" required:"true"`
	chordInput
}

func (t toolset) keyboardPress() tool.Tool {
	return acting(t, action[pressInput]{
		name: "keyboard_press",
		description: "Press one key in the focused window: " +
			"enter, tab, escape, backspace, delete, space, up, down, left, right, home, end, pageup, pagedown, f1 to f20, or a character.",
		plan: func(_ context.Context, in *pressInput) (string, error) { return in.plan(in.Key) },
		run: func(ctx context.Context, controller *desktop.Controller, in *pressInput) (*Acted, error) {
			return nil, in.press(ctx, controller)
		},
	})
}

type hotkeyInput struct {
	Keys []string `json:"keys" required:"true"`
	chordInput
}

func (t toolset) keyboardHotkey() tool.Tool {
	return acting(t, action[hotkeyInput]{
		name:        "keyboard_hotkey",
		description: `Press keys together, such as ["ctrl","s"]. Modifiers: ctrl, shift, alt, and cmd (the Windows or Super key elsewhere).`,
		plan:        func(_ context.Context, in *hotkeyInput) (string, error) { return in.plan(in.Keys...) },
		run: func(ctx context.Context, controller *desktop.Controller, in *hotkeyInput) (*Acted, error) {
			return nil, in.press(ctx, controller)
		},
	})
}

type typeInput struct {
	Text string `json:"text" required:"true" is:"secret"`
	input
}

func (t toolset) keyboardType() tool.Tool {
	return acting(t, action[typeInput]{
		name: "keyboard_type",
		description: "Type text in any language, up to 50,000 characters, into the focused window. " +
			"A line end presses Enter, and a tab Tab.",
		plan: func(_ context.Context, in *typeInput) (string, error) {
			if in.Text == "" {
				return "", fault.New(fault.InvalidArgument, "The text is empty. Give what to type.")
			}
			return fmt.Sprintf("Type %d characters", utf8.RuneCountInString(in.Text)), desktop.CheckText(in.Text)
		},
		run: func(ctx context.Context, controller *desktop.Controller, in *typeInput) (*Acted, error) {
			return &Acted{Typed: utf8.RuneCountInString(in.Text)}, controller.Type(ctx, in.Text)
		},
	})
}
