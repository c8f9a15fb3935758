package main

import (
	"bytes"
	"cmp"
	"fmt"
	"image"
	_ "image/jpeg" // a screenshot is either
	_ "image/png"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/xrig"
)

// desktopWays gives each interface a daemon of its own on one desktop, since a
// daemon lets only one agent drive at a time.
func (t *tour) desktopWays(x *xrig.Rig) (ways [wayCount]way) {
	for i := range ways {
		rig := e2e.NewRig(t)
		rig.Env = append(rig.Env, x.Vars()...)
		rig.Config("[automation]\nrequire_consent = false\n") // nobody is there to give it
		ways[i] = t.ways(rig)[i]
	}
	t.way = ways[0]
	return ways
}

// until repeats a call until its answer holds a text.
func (t *tour) until(tool string, arguments args, part string) {
	xrig.Until(t, func() error {
		a, err := t.way(tool, arguments)
		if err == nil && !strings.Contains(a.head+a.body, part) {
			err = fmt.Errorf("%s: no %q in %.300s", tool, part, a.head+a.body)
		}
		return err
	})
}

func (t *tour) wantPicture(a answer) {
	picture, _, err := image.DecodeConfig(bytes.NewReader(a.image))
	t.want(err == nil && picture.Width >= 300 && len(a.image) > 5000, "there is a picture of the page")
}

func screenTour(t *tour) {
	const screens = "640×480 / 1280×800 / 4096×2560"
	x := xrig.Start(t, "-screen", "0", []string{"640x480x24", "1280x800x24", "4096x2560x24"}[t.size])
	paragraphs := t.count(5, 200, "paragraphs")
	var page strings.Builder
	page.WriteString(`<!doctype html><meta charset="utf-8"><title>Report</title><button onclick="document.title = 'Pressed ' + (window.n = (window.n | 0) + 1) + '.'">Send</button>`)
	han := strings.Split(chinese(400*paragraphs.n), "\n")
	for i := range paragraphs.n {
		fmt.Fprintf(&page, "<p>Finding %d. %s <a href='#%[1]d'>Source</a></p>", i, han[i])
	}
	x.Chromium("file://" + t.rig.Write("page.html", page.String()))
	ways, last, all := t.desktopWays(x), fmt.Sprintf("Finding %d.", paragraphs.n-1), args{"limit": 1 << 20}
	t.until("screen_read_text", args{"limit": 1 << 20, "source": "accessibility"}, last)
	t.do("screen_wait", args{"until": "settled"}, `"met":true`)
	for _, t.way = range ways { // each daemon's first use of the desktop
		t.do("get_screenshot", args{})
	}
	t.roundsOver(ways, func() {
		t.time("get_screen_info", "", args{}, `"scale_factor":1`)
		t.time("check_permissions", "", args{}, `"name":"accessibility"`)
		t.wantPicture(t.time("get_screenshot", screens, args{}))
		t.wantPicture(t.time("get_screenshot", "a window of "+screens, args{"window": "Report"}))
	})
	pressed := 0
	t.roundsOver(ways, func() {
		t.time("screen_read_text", paragraphs.words, all, last)
		t.time("screen_wait", paragraphs.of("for text that is there"), args{"until": "text", "text": last}, `"met":true`)
		started := t.time("companion_doc_read_start", "", args{}, `"task_id"`)
		t.record("companion_doc_read_status", paragraphs.of("start to end"), started.took+t.do("companion_doc_read_status", args{"wait": 30_000, "limit": 1 << 20}, last).took)
		ref := regexp.MustCompile(`button "Send" \[(\w+)\]`).FindStringSubmatch(t.time("ui_snapshot", paragraphs.words, all, last).body)
		t.want(ref != nil, "the button has a ref")
		t.time("ui_act", paragraphs.of("presses, among"), args{"ref": ref[1], "action": "press"})
		pressed++
		t.until("window_list", args{}, fmt.Sprintf("Pressed %d.", pressed))
		t.time("activate_document_app", "", args{}, "Pressed")
	})
	// A daemon's first call watches for a second, and starts its ring.
	var started sync.WaitGroup
	for _, way := range ways {
		started.Go(func() { _, _ = way("get_recent_frames", args{}) })
	}
	started.Wait()
	t.roundsOver(ways, func() { t.wantPicture(t.time("get_recent_frames", screens, args{}, `"frame_count"`)) })
}

func inputDevicesTour(t *tour) {
	x := xrig.Start(t)
	windows, characters := t.count(2, 3, "windows"), t.count(10, 500, "characters")
	for i := range windows.n - 1 {
		x.Run("xterm", "-T", fmt.Sprintf("other %d.", i), "-e", "sleep", "600")
	}
	ways := t.desktopWays(x)
	for i := range windows.n - 1 {
		t.until("window_list", args{}, fmt.Sprintf("other %d.", i))
	}
	// The terminal reports the mouse too, so the file shows all that the app got.
	got, seen := filepath.Join(x.Dir, "got"), 0
	x.Run("xterm", "-T", "target", "-maximized", "-e", "sh", "-c", `printf '\033[?1002h\033[?1006h'; stty -icanon -echo; exec cat > "$0"`, got)
	xrig.WantFile(t, got, "")
	t.until("window_control", args{"window": "target", "action": "focus"}, "target")
	arrives := func(text string) {
		xrig.Until(t, func() error {
			all, err := os.ReadFile(got)
			at := bytes.Index(all[seen:], []byte(text))
			if at < 0 {
				return cmp.Or(err, fmt.Errorf("the app got %.200q, not %.200q", all[seen:], text))
			}
			seen += at + len(text)
			return nil
		})
	}
	code := string([]rune(minified(t.corpus(10_000)))[:characters.n])
	han := string([]rune(minified(chinese(20_000)))[:characters.n])
	t.roundsOver(ways, func() {
		t.time("window_list", windows.words, args{}, "target", fmt.Sprintf("other %d.", windows.n-2))
		t.time("window_control", windows.of("focuses, among"), args{"window": "other 0.", "action": "focus"}, `"focused":true`)
		t.do("window_control", args{"window": "target", "action": "focus"}, `"focused":true`)
		t.time("keyboard_type", characters.of("source code"), args{"text": code})
		arrives(code)
		t.time("keyboard_type", characters.of("Chinese"), args{"text": han})
		arrives(han)
		if t.size > 0 {
			return
		}
		t.time("keyboard_press", "", args{"key": "tab"})
		t.time("keyboard_hotkey", "", args{"keys": []string{"ctrl", "b"}})
		t.time("mouse_move", "", args{"x": 321, "y": 234})
		t.time("mouse_get_position", "", args{}, `"x":321`, `"y":234`)
		t.time("mouse_click", "", args{"x": 400, "y": 300})
		t.time("mouse_drag", "", args{"x1": 100, "y1": 100, "x2": 500, "y2": 400})
		t.time("mouse_scroll", "", args{"dy": -6})
		for _, report := range []string{"\t\x02", "[<0;", "[<32;", "[<65;"} {
			arrives(report)
		}
	})
	if t.size > 0 {
		return
	}
	t.roundsOver(ways, func() {
		t.time("app_launch", "xterm", args{"command": []string{"xterm", "-T", "launched", "-e", "cat"}}, `"title":"launched"`)
		t.do("window_control", args{"window": "launched", "action": "close"}, `"closed":true`)
	})
}
