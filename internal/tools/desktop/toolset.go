// Package desktop declares the tools that see the screen and work the mouse,
// keyboard and windows. It knows nothing of any one desktop system.
package desktop

import (
	"context"
	"image"

	"github.com/deskrig/deskrig/internal/desktop"
	"github.com/deskrig/deskrig/internal/desktop/picture"
	"github.com/deskrig/deskrig/internal/tool"
)

type toolset struct{ desks *desktop.Desks }

// Tools returns the desktop toolset.
func Tools(desks *desktop.Desks) []tool.Tool {
	t := toolset{desks}
	return []tool.Tool{
		t.screenInfo(), t.screenshot(), t.recentFrames(), t.checkPermissions(), t.screenWait(),
		t.mousePosition(), t.mouseMove(), t.mouseClick(), t.mouseDrag(), t.mouseScroll(),
		t.keyboardPress(), t.keyboardHotkey(), t.keyboardType(),
		t.windowList(), t.windowControl(), t.activateDocument(), t.appLaunch(),
		t.uiSnapshot(), t.uiAct(), t.readText(),
	}
}

// looking declares a tool that reads the desktop.
func looking[In, Out any](
	t toolset, name tool.Name[In, Out], description string, run func(context.Context, *desktop.Desk, *In) (*Out, error),
) tool.Tool {
	return tool.Define(tool.Spec[In, Out]{
		Name:        name,
		Description: description,
		ReadOnly:    true,
		Effects:     tool.Always[In](tool.Effects{Screen: true}),
		Run: func(ctx context.Context, c *tool.Caller, in *In) (*Out, error) {
			desk, err := t.desks.Open(ctx, c.Environ())
			if err != nil {
				return nil, err
			}
			return run(ctx, desk, in)
		},
	})
}

// OnMonitor is the argument that every desktop tool takes.
type OnMonitor struct {
	Monitor int `json:"monitor" desc:"Index from get_screen_info; default 0, the primary" min:"0"`
}

type box struct {
	X      int `json:"x" required:"true" min:"0" max:"100000"`
	Y      int `json:"y" required:"true" min:"0" max:"100000"`
	Width  int `json:"width" required:"true" min:"1" max:"100000"`
	Height int `json:"height" required:"true" min:"1" max:"100000"`
}

func boxOf(r image.Rectangle) *box { return &box{r.Min.X, r.Min.Y, r.Dx(), r.Dy()} }

func images(encoded picture.Encoded) []tool.Image {
	return []tool.Image{{MIME: encoded.MIME, Data: encoded.Data}}
}
