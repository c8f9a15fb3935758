//go:build purego

package window

import (
	"image"

	"github.com/wailsapp/wails/v3/pkg/application"
	"github.com/wailsapp/wails/v3/pkg/w32"
	"golang.org/x/sys/windows/registry"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// runtimeKey is where the WebView2 runtime records its version.
const runtimeKey = `Software\Microsoft\EdgeUpdate\Clients\{F3017226-FE2A-4295-8BDF-00C3A9A7E4C5}`

// system is what Wails does not offer. But for keysHidden, its methods run on
// the main thread.
type system struct {
	sieve
	handle w32.HWND

	// before is the window that had the focus when the overlay took it.
	before w32.HWND
}

func openSystem() (*system, error) {
	for _, root := range []registry.Key{registry.LOCAL_MACHINE, registry.CURRENT_USER} {
		if key, err := registry.OpenKey(root, runtimeKey, registry.QUERY_VALUE|registry.WOW64_32KEY); err == nil {
			version, _, _ := key.GetStringValue("pv")
			key.Close()
			if version != "" && version != "0.0.0.0" {
				return &system{}, nil
			}
		}
	}
	return nil, fault.New(fault.Unavailable,
		"The overlay needs the WebView2 runtime. Run `winget install Microsoft.EdgeWebView2Runtime`. `deskrig open` has the same panel.")
}

func (s *system) adopt(view *application.WebviewWindow) {
	s.view, s.handle = view, w32.HWND(view.NativeWindow())
	s.focus(false)
	go s.follow(s.pointerInPage)
}

// show goes through Wails, which also shows the webview, and that activates the window.
func (s *system) show() {
	s.before = w32.GetForegroundWindow()
	s.view.Show()
	s.focus(false)
}

func (s *system) focus(take bool) {
	style := uint32(w32.GetWindowLong(s.handle, w32.GWL_EXSTYLE)) | w32.WS_EX_NOACTIVATE
	if take {
		style &^= w32.WS_EX_NOACTIVATE
	}
	w32.SetWindowLong(s.handle, w32.GWL_EXSTYLE, style)
	switch front := w32.GetForegroundWindow(); {
	case take && front != s.handle:
		s.before = front
		s.view.Focus()
	case !take && front == s.handle:
		w32.SetForegroundWindow(s.before)
	}
}

func (s *system) pointerInPage() (image.Point, bool) {
	x, y, _ := w32.GetCursorPos()
	x, y, _ = w32.ScreenToClient(s.handle, x, y)
	return image.Pt(x, y).Mul(96).Div(max(96, int(w32.GetDpiForWindow(s.handle)))), isDown(w32.VK_LBUTTON)
}

func (*system) keysHidden() bool { return false }

// keysDown leaves out the mouse's buttons, and the codes that input methods hold down.
func (*system) keysDown() (keys []int) {
	for key := w32.VK_BACK; key <= w32.VK_OEM_102; key++ {
		if isDown(key) {
			keys = append(keys, key)
		}
	}
	return keys
}

func isDown(key int) bool { return w32.GetAsyncKeyState(key)&0x8000 != 0 }
