//go:build purego && (darwin || windows || (linux && gtk3))

package window

import (
	"context"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/wailsapp/wails/v3/pkg/application"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/companion/overlay"
)

// keyGap is how often the keyboard is looked at while the talk key is held.
// Wails reports a shortcut's press, but not its release.
const keyGap = 20 * time.Millisecond

func (w *window) bindKey() error {
	if err := overlay.CheckTalkKey(context.Background(), os.Environ()); err != nil {
		return err
	}
	var held sync.Mutex
	err := w.app.GlobalShortcut.Register(w.launch.TalkKey, func() {
		if held.TryLock() { // or else it is the key repeating
			defer held.Unlock()
			w.followKey()
		}
	})
	if err != nil {
		return fault.New(fault.Unavailable,
			"The talk key does not work (%w). Choose another as talk_key under [companion] in config.toml.", err)
	}
	return nil
}

// followKey returns when the keys are let go. Any further key, such as Esc,
// drops what was said.
func (w *window) followKey() {
	if w.system.keysHidden() {
		w.tell(news{Key: "toggle"})
		return
	}
	down := func() []int { return application.InvokeSyncWithResult(w.system.keysDown) }
	chord := down()
	inChord := func(key int) bool { return slices.Contains(chord, key) }
	w.tell(news{Key: "press"})
	cancelled := false
	for len(chord) > 0 {
		time.Sleep(keyGap)
		now := down()
		all := len(now)
		if now = slices.DeleteFunc(now, func(key int) bool { return !inChord(key) }); len(now) < len(chord) {
			break
		}
		if all > len(chord) && !cancelled {
			cancelled = true
			w.tell(news{Key: "cancel"})
		}
	}
	if !cancelled {
		w.tell(news{Key: "release"})
	}
}
