package browser

import (
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"

	"github.com/deskrig/deskrig/e2e"
)

// chromium is driven by its DevTools protocol.
type chromium struct {
	process  *launcher.Launcher
	browser  *rod.Browser
	headless bool
}

// startChromium starts one without a window, unless it is given a desktop's variables.
func startChromium(t testing.TB, desktop []string) *chromium {
	c := &chromium{headless: desktop == nil}
	// The rules keep the browser's own background traffic on this machine.
	c.process = launcher.New().Bin(e2e.Need(t, "chromium")).Leakless(false).NoSandbox(true).
		Headless(c.headless).Env(append(os.Environ(), desktop...)...).
		Set("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE *.localhost").Set("no-proxy-server").
		Set("ignore-certificate-errors").Set("lang", "en-US").Set("disable-gpu")
	control, err := c.process.Launch()
	e2e.Must(t, err)
	c.browser = rod.New().ControlURL(control).NoDefaultDevice()
	if err := c.browser.Connect(); err != nil {
		c.close()
		t.Fatal(err)
	}
	return c
}

func (c *chromium) close() {
	c.process.Kill()
	c.process.Cleanup()
}

type chromiumTab struct {
	page *rod.Page
	stop func()

	// held is the keys that are down.
	held map[input.Key]bool
}

func (c *chromium) open(origin string, complain func(string, ...any)) (tab, error) {
	profile := c.browser
	if c.headless {
		var err error
		profile, err = c.browser.Incognito()
		if err != nil {
			return nil, err
		}
	}
	page, err := profile.Page(proto.TargetCreateTarget{})
	if err != nil {
		return nil, err
	}
	watched, cancel := page.WithCancel()
	var listening sync.WaitGroup
	listening.Go(watched.EachEvent(
		func(e *proto.RuntimeExceptionThrown) {
			complain("the page threw: %s", e.ExceptionDetails.Exception.Description)
		},
		func(e *proto.LogEntryAdded) {
			if e.Entry.Source == proto.LogLogEntrySourceSecurity {
				complain("the browser objected: %s", e.Entry.Text)
			}
		},
		func(e *proto.NetworkRequestWillBeSent) {
			if !strings.HasPrefix(e.Request.URL, origin+"/") {
				complain("the page asked for %s", e.Request.URL)
			}
		},
	))
	stop := func() {
		cancel()
		listening.Wait()
		_ = profile.Timeout(e2e.Patience).Close()
	}
	allow := proto.BrowserGrantPermissions{BrowserContextID: profile.BrowserContextID, Permissions: []proto.BrowserPermissionType{
		proto.BrowserPermissionTypeClipboardReadWrite, proto.BrowserPermissionTypeClipboardSanitizedWrite,
		proto.BrowserPermissionTypeNotifications,
	}}
	err = errors.Join(allow.Call(profile), proto.EmulationSetFocusEmulationEnabled{Enabled: c.headless}.Call(page))
	return &chromiumTab{page: page, stop: stop, held: map[input.Key]bool{}}, err
}

func (t *chromiumTab) close() { t.stop() }

func (t *chromiumTab) navigate(address string) error { return t.page.Navigate(address) }

func (t *chromiumTab) resize(width, height int) error {
	return t.page.SetViewport(&proto.EmulationSetDeviceMetricsOverride{Width: width, Height: height, DeviceScaleFactor: 1})
}

func (t *chromiumTab) screenshot() ([]byte, error) { return t.page.Screenshot(false, nil) }

func (t *chromiumTab) evaluate(expression string) (string, error) {
	page := t.page.Timeout(e2e.Patience)
	defer page.CancelTimeout()
	result, err := proto.RuntimeEvaluate{Expression: expression, AwaitPromise: true, UserGesture: true}.Call(page)
	if err != nil {
		return "", err
	}
	if result.ExceptionDetails != nil {
		return "", errors.New(result.Result.Description)
	}
	return result.Result.Value.Str(), nil
}

func (t *chromiumTab) move(to Point) error {
	return t.page.Mouse.MoveTo(proto.Point{X: float64(to.X), Y: float64(to.Y)})
}

func (t *chromiumTab) button(down bool, nth int) error {
	if down {
		return t.page.Mouse.Down(proto.InputMouseButtonLeft, nth)
	}
	return t.page.Mouse.Up(proto.InputMouseButtonLeft, nth)
}

func (t *chromiumTab) keys(strokes []stroke) error {
	for _, s := range strokes {
		repeats := s.down && t.held[s.key]
		kind := proto.InputDispatchKeyEventTypeKeyDown
		t.held[s.key] = true
		if !s.down {
			kind = proto.InputDispatchKeyEventTypeKeyUp
			delete(t.held, s.key)
		}
		modifiers := 0
		for key := range t.held {
			modifiers |= key.Modifier()
		}
		event := s.key.Encode(kind, modifiers)
		event.AutoRepeat = repeats
		if err := event.Call(t.page); err != nil {
			return err
		}
	}
	return nil
}

func (t *chromiumTab) compose(spelling, text string) error {
	begin := proto.InputImeSetComposition{Text: spelling, SelectionStart: len(spelling), SelectionEnd: len(spelling)}
	return errors.Join(begin.Call(t.page), t.page.InsertText(text))
}
