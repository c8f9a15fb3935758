package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/go-rod/rod/lib/input"

	"github.com/deskrig/deskrig/e2e"
)

// firefoxSettings keeps the browser's own traffic on this machine, and lets a test read the clipboard.
const firefoxSettings = `
user_pref("network.dns.disabled", true);
user_pref("network.proxy.type", 0);
user_pref("dom.events.testing.asyncClipboard", true);
user_pref("dom.ipc.processPrelaunch.enabled", false);
user_pref("intl.accept_languages", "en-US");
user_pref("layout.frame_rate", 30);
`

// firefox is driven by WebDriver BiDi, the one protocol that it speaks without a further program.
// Only the test that has borrowed it calls it, and events are read while a command is waited for.
type firefox struct {
	process *exec.Cmd
	profile string
	conn    *websocket.Conn
	lastID  int

	// onEvent is the open tab's.
	onEvent func(method string, event bidiEvent)
}

type object = map[string]any

type bidiEvent struct {
	Type, Text string
	Request    struct{ URL string }
}

func startFirefox(t testing.TB) *firefox {
	path := e2e.Need(t, "firefox-esr")
	profile, err := os.MkdirTemp("", "firefox")
	e2e.Must(t, err)
	e2e.Must(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxSettings), 0o600))
	f := &firefox{profile: profile}
	f.process = exec.Command(path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", "0", "about:blank")
	f.process.Env = append(os.Environ(), "HOME="+profile)
	e2e.Must(t, f.process.Start())
	started := false
	defer func() {
		if !started {
			f.close()
		}
	}()

	var server struct {
		Port int `json:"ws_port"`
	}
	e2e.Eventually(t, "Firefox listens", func() bool {
		data, _ := os.ReadFile(filepath.Join(profile, "WebDriverBiDiServer.json"))
		return json.Unmarshal(data, &server) == nil
	})
	address := fmt.Sprintf("ws://127.0.0.1:%d/session", server.Port)
	f.conn, _, err = websocket.Dial(t.Context(), address, nil)
	e2e.Must(t, err)
	f.conn.SetReadLimit(64 << 20)
	e2e.Must(t, f.call("session.new", object{"capabilities": object{"alwaysMatch": object{"acceptInsecureCerts": true}}}, nil))
	e2e.Must(t, f.call("session.subscribe", object{"events": []string{"log.entryAdded", "network.beforeRequestSent"}}, nil))
	const reportBreaches = `() => addEventListener("securitypolicyviolation", (e) => reportError(e.violatedDirective))`
	e2e.Must(t, f.call("script.addPreloadScript", object{"functionDeclaration": reportBreaches}, nil))
	started = true
	return f
}

func (f *firefox) close() {
	if f.conn == nil || f.call("browser.close", object{}, nil) != nil {
		_ = f.process.Process.Kill()
	}
	_ = f.process.Wait()
	_ = os.RemoveAll(f.profile)
}

func (f *firefox) call(method string, params object, result any) error {
	ctx, cancel := context.WithTimeout(context.Background(), e2e.Patience)
	defer cancel()
	f.lastID++
	if err := wsjson.Write(ctx, f.conn, object{"id": f.lastID, "method": method, "params": params}); err != nil {
		return err
	}
	for {
		var message struct {
			ID                     int
			Method, Error, Message string
			Params                 bidiEvent
			Result                 json.RawMessage
		}
		if err := wsjson.Read(ctx, f.conn, &message); err != nil {
			return err
		}
		switch {
		case message.Method != "" && f.onEvent != nil:
			f.onEvent(message.Method, message.Params)
		case message.ID != f.lastID:
		case message.Error != "":
			return fmt.Errorf("%s: %s: %s", method, message.Error, message.Message)
		case result == nil:
			return nil
		default:
			return json.Unmarshal(message.Result, result)
		}
	}
}

type firefoxTab struct {
	browser *firefox

	// Context is the tab, and UserContext its storage.
	Context, UserContext string
}

func (f *firefox) open(origin string, complain func(string, ...any)) (tab, error) {
	t := &firefoxTab{browser: f}
	if err := f.call("browser.createUserContext", object{}, t); err != nil {
		return nil, err
	}
	f.onEvent = func(method string, event bidiEvent) {
		switch {
		case strings.HasSuffix(event.Text, "was interrupted while the page was loading."): // Firefox's own note on a reload
		case method == "log.entryAdded" && event.Type == "javascript":
			complain("the page threw: %s", event.Text)
		case strings.HasPrefix(event.Request.URL, "http") && !strings.HasPrefix(event.Request.URL, origin+"/"):
			complain("the page asked for %s", event.Request.URL)
		}
	}
	return t, f.call("browsingContext.create", object{"type": "tab", "userContext": t.UserContext}, t)
}

func (t *firefoxTab) close() {
	_ = t.browser.call("browser.removeUserContext", object{"userContext": t.UserContext}, nil)
	t.browser.onEvent = nil
}

func (t *firefoxTab) call(method string, params object, result any) error {
	params["context"] = t.Context
	return t.browser.call(method, params, result)
}

func (t *firefoxTab) navigate(address string) error {
	return t.call("browsingContext.navigate", object{"url": address, "wait": "interactive"}, nil)
}

func (t *firefoxTab) resize(width, height int) error {
	return t.call("browsingContext.setViewport", object{"viewport": object{"width": width, "height": height}}, nil)
}

func (t *firefoxTab) screenshot() ([]byte, error) {
	var picture struct{ Data []byte }
	err := t.call("browsingContext.captureScreenshot", object{}, &picture)
	return picture.Data, err
}

func (t *firefoxTab) evaluate(expression string) (string, error) {
	var outcome struct {
		Result           struct{ Value string }
		ExceptionDetails struct{ Text string }
	}
	params := object{"expression": expression, "target": object{"context": t.Context}, "awaitPromise": true, "userActivation": true}
	err := t.browser.call("script.evaluate", params, &outcome)
	if outcome.ExceptionDetails.Text != "" {
		err = errors.New(outcome.ExceptionDetails.Text)
	}
	return outcome.Result.Value, err
}

func (t *firefoxTab) perform(device string, actions ...object) error {
	return t.call("input.performActions", object{"actions": []object{{"type": device, "id": device, "actions": actions}}}, nil)
}

func (t *firefoxTab) move(to Point) error {
	return t.perform("pointer", object{"type": "pointerMove", "x": to.X, "y": to.Y})
}

// button leaves it to Firefox to count clicks, as it does until the mouse moves.
func (t *firefoxTab) button(down bool, _ int) error {
	return t.perform("pointer", object{"type": map[bool]string{true: "pointerDown", false: "pointerUp"}[down], "button": 0})
}

func (t *firefoxTab) doubleClick(at Point) error {
	down, up := object{"type": "pointerDown", "button": 0}, object{"type": "pointerUp", "button": 0}
	return t.perform("pointer", object{"type": "pointerMove", "x": at.X, "y": at.Y}, down, up, down, up)
}

func (t *firefoxTab) keys(strokes []stroke) error {
	// WebDriver spells the keys that are no characters in Unicode's private area.
	special := map[input.Key]string{
		input.Backspace: "\uE003", input.Tab: "\uE004", input.Enter: "\uE006", input.ShiftLeft: "\uE008", input.ControlLeft: "\uE009",
		input.AltLeft: "\uE00A", input.Escape: "\uE00C", input.ArrowLeft: "\uE012", input.ArrowUp: "\uE013",
		input.ArrowRight: "\uE014", input.ArrowDown: "\uE015",
	}
	var actions []object
	for _, s := range strokes {
		kind := map[bool]string{true: "keyDown", false: "keyUp"}[s.down]
		actions = append(actions, object{"type": kind, "value": cmp.Or(special[s.key], string(rune(s.key)))})
	}
	return t.perform("key", actions...)
}

// compose types the characters, since WebDriver has no input method.
func (t *firefoxTab) compose(_, text string) error {
	var actions []object
	for _, char := range text {
		actions = append(actions, object{"type": "keyDown", "value": string(char)}, object{"type": "keyUp", "value": string(char)})
	}
	return t.perform("key", actions...)
}
