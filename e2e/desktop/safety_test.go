package desktop_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/xrig"
)

// consenting connects an agent whose client asks its person, who is answer.
func consenting(rig *e2e.Rig, answer func(question string) bool) *e2e.Agent {
	return rig.Connect(e2e.AgentOptions{Flags: []string{"--tools", "desktop"}, Client: &sdk.ClientOptions{
		ElicitationHandler: func(_ context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
			if !answer(request.Params.Message) {
				return &sdk.ElicitResult{Action: "decline"}, nil
			}
			return &sdk.ElicitResult{Action: "accept", Content: map[string]any{"choice": "task"}}, nil
		},
	}})
}

func TestConsentIsAskedOnceAndEscapeTakesItBack(t *testing.T) {
	t.Parallel()
	x := xrig.Start(t)
	rig := e2e.NewRig(t)
	rig.Env = append(rig.Env, x.Vars()...)
	var asked atomic.Int32
	agent := consenting(rig, func(string) bool { return asked.Add(1) == 1 })
	_, file := terminal(t, x, agent, "typed")

	agent.Call("keyboard_press", args{"key": "entr"}).WantError("INVALID_ARGUMENT", `"enter"`)
	agent.Call("keyboard_type", args{"text": "a"}).WantOK()
	agent.Call("keyboard_press", args{"key": "escape"}).WantOK() // its own does not stop it
	agent.Call("keyboard_type", args{"text": "b"}).WantOK()
	xrig.WantFile(t, file, "a\x1bb")
	if asked.Load() != 1 {
		t.Fatalf("the person was asked %d times", asked.Load())
	}

	done := make(chan *e2e.Result)
	go func() {
		result, _ := agent.Try(t.Context(), "keyboard_type", args{"text": strings.Repeat("汉\n", 5000)})
		done <- result
	}()
	e2e.Eventually(t, "typing starts", func() bool { got, _ := os.ReadFile(file); return len(got) > 10 })
	x.Output("xdotool", "key", "Escape")
	(<-done).WantError("CANCELLED", "pressed Esc", "of 10000 characters")
	agent.Call("mouse_move", args{"x": 1, "y": 1}).WantError("CONSENT_DENIED")
}

func TestEscapeBetweenCallsIsToldOnce(t *testing.T) {
	t.Parallel()
	x := xrig.Start(t)
	agent := connect(t, x.Vars())
	_, file := terminal(t, x, agent, "typed")
	agent.Call("keyboard_type", args{"text": "a"}).WantOK()
	x.Output("xdotool", "key", "Escape")
	xrig.WantFile(t, file, "a\x1b") // the app still gets it
	agent.Call("keyboard_type", args{"text": "b"}).WantError("CANCELLED", "pressed Esc")
	agent.Call("keyboard_type", args{"text": "c"}).WantOK()
	xrig.WantFile(t, file, "a\x1bc")
}

func TestInputIsSuspendedWhileAQuestionIsOpen(t *testing.T) {
	t.Parallel()
	x := xrig.Start(t)
	rig := e2e.NewRig(t)
	rig.Env = append(rig.Env, x.Vars()...)
	driving := consenting(rig, func(string) bool { return true })
	driving.Call("mouse_move", args{"x": 5, "y": 5}).WantOK()

	open, decide := make(chan struct{}), make(chan bool)
	other := consenting(rig, func(string) bool { close(open); return <-decide })
	refused := make(chan *e2e.Result)
	go func() {
		result, _ := other.Try(t.Context(), "mouse_move", args{"x": 9, "y": 9})
		refused <- result
	}()
	<-open
	driving.Call("mouse_click", args{"x": 6, "y": 6}).WantError("BUSY", "consent question")
	driving.Call("mouse_get_position", nil).WantField("x", 5)
	decide <- false
	(<-refused).WantError("CONSENT_DENIED")
	driving.Call("mouse_click", args{"x": 6, "y": 6}).WantOK()
}

func TestOneAgentDrivesAtATime(t *testing.T) {
	t.Parallel()
	first := connect(t, xrig.Bare(t).Vars())
	second := first.Agent("--tools", "desktop")
	first.Call("mouse_move", args{"x": 1, "y": 1}).WantOK()
	second.Call("mouse_move", args{"x": 2, "y": 2}).WantError("BUSY", "Another agent")
	second.Call("get_screenshot", nil).WantOK()
	first.Kill()
	e2e.Eventually(t, "the second agent drives", func() bool { return !second.Call("mouse_move", args{"x": 2, "y": 2}).IsError })
}

func TestOurOwnWindowsTakeNoInput(t *testing.T) {
	t.Parallel()
	x := xrig.Start(t)
	agent := connect(t, x.Vars())
	for title, flags := range map[string][]string{
		"Sessions — Deskrig - Chromium": nil, "Deskrig: allow this?": nil, "overlay": {"-class", "deskrig-companion"},
	} {
		w, file := terminal(t, x, agent, title, flags...)
		for name, arguments := range map[string]args{
			"keyboard_type": {"text": "yes"}, "keyboard_press": {"key": "enter"}, "mouse_click": w.centre(),
			"mouse_drag":     {"x1": 1, "y1": 1, "x2": w.X + 20, "y2": w.Y + 40},
			"window_control": {"window": w.ID, "action": "close"}, "keyboard_hotkey": {"keys": []string{"enter"}, "hold": 50},
			"ui_act": {"window": w.ID, "steps": []args{inWindow("type", "yes")}},
		} {
			agent.Call(name, arguments).WantError("POLICY_DENIED", "own window")
		}
		x.Output("xdotool", "type", "person")
		xrig.WantFile(t, file, "person")
	}
}

func TestBadInputNamesTheRemedy(t *testing.T) {
	t.Parallel()
	agent := connect(t, xrig.Start(t).Vars())
	for _, bad := range []struct {
		tool       string
		args       args
		code, says string
	}{
		{"mouse_click", args{"x": 1280, "y": 0}, "INVALID_ARGUMENT", "0 to 1279"},
		{"mouse_move", args{"x": 0, "y": -1}, "INVALID_ARGUMENT", "0 to 799"},
		{"mouse_drag", args{"x1": 0, "y1": 0, "x2": 1 << 50, "y2": 0}, "INVALID_ARGUMENT", "off monitor"},
		{"mouse_move", args{"x": 0, "y": 0, "monitor": 1}, "INVALID_ARGUMENT", "get_screen_info"},
		{"mouse_scroll", args{}, "INVALID_ARGUMENT", "Give dy"},
		{"mouse_scroll", args{"dy": 1, "x": 5}, "INVALID_ARGUMENT", "both"},
		{"keyboard_hotkey", args{"keys": []string{}}, "INVALID_ARGUMENT", "ctrl"},
		{"keyboard_hotkey", args{"keys": []string{"ctrl", "汉"}}, "INVALID_ARGUMENT", "keyboard_type"},
		{"keyboard_type", args{"text": "a\x1b"}, "INVALID_ARGUMENT", "keyboard_press"},
		{"keyboard_type", args{"text": strings.Repeat("a", 50_001)}, "TOO_LARGE", "clipboard_write"},
		{"keyboard_type", args{"text": "a"}, "NOT_READY", "No window has the keyboard"},
		{"get_screenshot", args{"region": args{"x": 1200, "y": 0, "width": 81, "height": 1}}, "INVALID_ARGUMENT", "1280 by 800"},
		{"get_screenshot", args{"window": "nothing"}, "NOT_FOUND", "window_list"},
		{"ui_snapshot", args{}, "NOT_FOUND", "No window is open"},
		{"activate_document_app", args{}, "NOT_FOUND", "window_list"},
		{"window_control", args{"window": "a", "action": "move"}, "INVALID_ARGUMENT", "x and y"},
		{"mouse_click", args{"x": 0, "y": 0, "modifiers": []string{"a"}}, "INVALID_ARGUMENT", "not a modifier"},
		{"mouse_click", args{"x": 0, "y": 0, "clicks": 2, "hold": 9}, "INVALID_ARGUMENT", "one click"},
		{"ui_act", args{}, "INVALID_ARGUMENT", "steps"},
		{"ui_act", inWindow("menu", "File >"), "INVALID_ARGUMENT", "File > Save As"},
		{"ui_act", args{"steps": slices.Repeat([]args{inWindow("key", "a")}, 51)}, "TOO_LARGE", "in parts"},
		{"ui_snapshot", args{"query": "a", "headings": true}, "INVALID_ARGUMENT", "one of them"},
		{"screen_wait", args{"until": "text"}, "INVALID_ARGUMENT", "text"},
	} {
		agent.Call(bad.tool, bad.args).WantError(bad.code, bad.says)
	}
}

func TestWithoutADisplay(t *testing.T) {
	t.Parallel()
	agent := connect(t, []string{"DISPLAY=nonsense"})
	agent.Call("get_screenshot", nil).WantError("UNAVAILABLE", "DISPLAY")
	agent.Call("mouse_click", args{"x": 1, "y": 1}).WantError("UNAVAILABLE", "DISPLAY")
	if got := agent.Call("check_permissions", nil).WantOK().Text; !strings.Contains(got, `"name":"input","ok":false,"hint":"DISPLAY`) {
		t.Error(got)
	}
}

func TestTheCallersAuthorityIsUsed(t *testing.T) {
	t.Parallel()
	authority := filepath.Join(t.TempDir(), "authority")
	e2e.Must(t, os.WriteFile(authority, []byte("\xff\xff\x00\x00\x00\x00\x00\x12MIT-MAGIC-COOKIE-1\x00\x100123456789abcdef"), 0o600))
	without := connect(t, xrig.Bare(t, "-auth", authority).Vars())
	without.Call("get_screen_info", nil).WantError("PERMISSION_DENIED", "XAUTHORITY")
	without.Env = append(without.Env, fmt.Sprint("XAUTHORITY=", authority))
	without.Agent("--tools", "desktop").Call("get_screen_info", nil).WantField("width", 1280)
}
