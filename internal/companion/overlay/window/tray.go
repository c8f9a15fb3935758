//go:build purego && (darwin || windows || (linux && gtk3))

package window

import "github.com/wailsapp/wails/v3/pkg/application"

// entry is one line of the menu, in the page's language.
type entry struct {
	ID      string `json:"id"`
	Label   string `json:"label"`
	Checked *bool  `json:"checked"`
}

func (w *window) showTray(icon []byte, entries []entry) {
	menu := w.app.NewMenu()
	for _, entry := range entries {
		chosen := func(*application.Context) { w.tell(news{Chosen: entry.ID}) }
		if entry.Checked == nil {
			menu.Add(entry.Label).OnClick(chosen)
		} else {
			menu.AddCheckbox(entry.Label, *entry.Checked).OnClick(chosen)
		}
	}
	if w.tray == nil {
		w.tray = w.app.SystemTray.New()
		w.tray.SetTooltip("Deskrig")
	}
	w.tray.SetIcon(icon).SetMenu(menu)
}
