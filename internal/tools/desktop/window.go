package desktop

import (
	"context"
	"fmt"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/tool"
)

// maxListed keeps a listing within an agent's reach; the rest lie behind these.
const maxListed = 100

type windowInfo struct {
	ID      string `json:"id"`
	Title   string `json:"title"`
	App     string `json:"app"`
	PID     int    `json:"pid,omitempty"`
	Monitor *int   `json:"monitor,omitempty"`
	X       *int   `json:"x,omitempty"`
	Y       *int   `json:"y,omitempty"`
	Width   int    `json:"width,omitempty"`
	Height  int    `json:"height,omitempty"`

	Focused   bool `json:"focused,omitempty"`
	Minimized bool `json:"minimized,omitempty"`
	Maximized bool `json:"maximized,omitempty"`
	Protected bool `json:"protected,omitempty"`
}

func describe(w driver.Window, screens []desktop.Screen) windowInfo {
	info := windowInfo{
		ID: desktop.WindowID(w), Title: fmt.Sprintf("%.200s", w.Title), App: fmt.Sprintf("%.80s", w.App), PID: w.PID,
		Focused: w.Focused, Minimized: w.Minimized, Maximized: w.Maximized, Protected: desktop.Ours(w),
	}
	if !w.Bounds.Empty() {
		s := desktop.ScreenOf(screens, w.Bounds)
		r := s.Rect(w.Bounds)
		info.Monitor, info.X, info.Y, info.Width, info.Height = &s.Index, &r.Min.X, &r.Min.Y, r.Dx(), r.Dy()
	}
	return info
}

type WindowListing struct {
	Total   int          `json:"total"`
	Windows []windowInfo `json:"windows"`

	LookingAt *LookingAt `json:"looking_at,omitempty"`
}

// LookingAt is the window in use, and where the person is in it.
type LookingAt struct {
	Window    string `json:"window"`
	App       string `json:"app"`
	Title     string `json:"title"`
	Address   string `json:"address,omitempty"`
	Selection string `json:"selection,omitempty"`
}

// WindowListInput is the arguments of window_list.
type WindowListInput struct {
	LookingAt bool `json:"looking_at" desc:"Also the active window's address and selected text"`
	OnMonitor
}

func (t toolset) windowList() tool.Tool {
	return looking(t, ListWindows, "The open windows, front first: id, title, app, state, and place in their monitor's screenshot pixels.",
		func(ctx context.Context, desk *desktop.Desk, in *WindowListInput) (*WindowListing, error) {
			screens, err := desk.Screens(ctx)
			if err != nil {
				return nil, err
			}
			windows, err := desk.Driver().Windows(ctx)
			listed := []windowInfo{}
			for _, w := range windows[:min(len(windows), maxListed)] {
				listed = append(listed, describe(w, screens))
			}
			listing := &WindowListing{Windows: listed, Total: len(windows)}
			if w, found := desktop.InUse(windows); found && in.LookingAt && !desktop.Ours(w) {
				info := describe(w, screens)
				seen := desk.Glance(ctx, w)
				listing.LookingAt = &LookingAt{info.ID, info.App, info.Title, seen.Address, seen.Selection}
			}
			return listing, err
		})
}

// control changes a window, and turns the call's screenshot to where it ends up.
func (in *input) control(
	ctx context.Context, controller *desktop.Controller, w driver.Window, act driver.Action, place desktop.Place,
) (*Acted, error) {
	now, err := controller.Control(ctx, w, act, place)
	if err != nil || now.ID == 0 {
		return &Acted{Closed: true}, err
	}
	screens, err := in.desk.Screens(ctx)
	if err != nil {
		return nil, err
	}
	in.screen = desktop.ScreenOf(screens, now.Bounds)
	return &Acted{Window: new(describe(now, screens))}, nil
}

type controlInput struct {
	Window string `json:"window" desc:"Id, or part of a title or app name" required:"true"`
	Action string `json:"action" required:"true" enum:"focus,move,resize,minimize,maximize,close"`
	X      *int   `json:"x" min:"-10000" max:"10000"`
	Y      *int   `json:"y" min:"-10000" max:"10000"`
	Width  *int   `json:"width" min:"16" max:"10000"`
	Height *int   `json:"height" min:"16" max:"10000"`
	input
}

func (t toolset) windowControl() tool.Tool {
	return acting(t, action[controlInput]{
		name: "window_control",
		description: "Focus, move (x, y), resize (width, height), minimize, maximize or close a window. " +
			"Returns the window once it has changed.",
		plan: func(_ context.Context, in *controlInput) (detail string, err error) {
			placed, sized := in.X != nil || in.Y != nil, in.Width != nil || in.Height != nil
			switch act := driver.Action(in.Action); {
			case in.Window == "":
				err = fault.New(fault.InvalidArgument, "Argument \"window\" is empty. Give an id from window_list.")
			case act == driver.Move && !placed:
				err = fault.New(fault.InvalidArgument, "A move needs a place. Give x and y.")
			case act == driver.Resize && !sized:
				err = fault.New(fault.InvalidArgument, "A resize needs a size. Give width and height.")
			case act != driver.Move && act != driver.Resize && (placed || sized):
				err = fault.New(fault.InvalidArgument, "The action %s takes no place or size. Use move or resize.", act)
			}
			return fmt.Sprintf("Window %.80q: %s", in.Window, in.Action), err
		},
		run: func(ctx context.Context, controller *desktop.Controller, in *controlInput) (*Acted, error) {
			w, err := in.desk.Window(ctx, in.Window)
			if err != nil {
				return nil, err
			}
			return in.control(ctx, controller, w, driver.Action(in.Action),
				desktop.Place{Screen: in.screen, X: in.X, Y: in.Y, Width: in.Width, Height: in.Height})
		},
	})
}

type activateInput struct {
	App string `json:"app" desc:"Part of the app's name, to choose one"`
	input
}

func (t toolset) activateDocument() tool.Tool {
	return acting(t, action[activateInput]{
		name: "activate_document_app",
		description: "Raise and focus the browser or document window that was used last. " +
			"It never picks a code editor or terminal unless app names one.",
		plan: func(context.Context, *activateInput) (string, error) {
			return "Bring the document window to the front", nil
		},
		run: func(ctx context.Context, controller *desktop.Controller, in *activateInput) (*Acted, error) {
			w, err := in.desk.DocumentWindow(ctx, in.App)
			if err != nil {
				return nil, err
			}
			return in.control(ctx, controller, w, driver.Focus, desktop.Place{})
		},
	})
}
