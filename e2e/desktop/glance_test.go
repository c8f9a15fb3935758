package desktop_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/e2e/xrig"
	"github.com/deskrig/deskrig/internal/tools/desktop"
)

// wantSelection waits until the selection matches a pattern.
func wantSelection(t *testing.T, agent *e2e.Agent, want string) (seen *desktop.LookingAt) {
	t.Helper()
	xrig.Until(t, func() error {
		var listing desktop.WindowListing
		agent.Call("window_list", args{"looking_at": true}).WantOK().Decode(&listing)
		if seen = listing.LookingAt; seen == nil || !regexp.MustCompile("^"+want+"$").MatchString(seen.Selection) {
			return fmt.Errorf("the person looks at %+v, want the selection %q", seen, want)
		}
		return nil
	})
	return seen
}

func TestThePageAndItsSelection(t *testing.T) {
	inBothBrowsers(t, func(t *testing.T, agent *e2e.Agent, open func(string)) {
		address := newSite(t, `<meta charset="utf-8"><title>Loading</title><p>Not this.
			<p id=a>The 🐟 river <b>ran</b> past <a href=#>the stones</a>.</p><input type=password value=quince>
			<p id=b>山下有一座小镇。</p><script>
			onload = () => { getSelection().setBaseAndExtent(a.firstChild, 4, b.firstChild, 2); document.title = "River" }
			</script>`).url + "/page"
		open(address)
		waitWindow(t, agent, "River")
		// Chromium ends a paragraph's selection one character early for each emoji in it.
		seen := wantSelection(t, agent, "🐟 river ran past the stones\\.?\n山下")
		if seen.Address != address || !strings.HasPrefix(seen.Title, "River") {
			t.Errorf("the person looks at %+v", seen)
		}
	})
}

func TestTheSelectionInAnEditorAndAPDF(t *testing.T) {
	onX11(t, func(t *testing.T, x *xrig.Rig, agent *e2e.Agent) {
		x.Run("mousepad", "--disable-server", x.Write("draft.txt", strings.Repeat("茶", 3000)))
		waitWindow(t, agent, "draft.txt")
		snapshotWith(t, agent, "茶")
		wantSelection(t, agent, "")
		agent.Call("ui_act", inWindow("key", "ctrl+a")).WantOK()
		wantSelection(t, agent, strings.Repeat("茶", 2000)+"…")

		x.Run("evince", x.Write("book.pdf", pdfOf([]string{"This is the only page."})))
		waitWindow(t, agent, "book.pdf")
		wantSelection(t, agent, "")
		snapshotWith(t, agent, "only page")
		agent.Call("ui_act", inWindow("key", "ctrl+a")).WantOK()
		wantSelection(t, agent, "This is the only page.")
	})
}
