package desktop

import (
	"cmp"
	"context"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/realpath"
	"github.com/deskrig/deskrig/internal/desktop"
	"github.com/deskrig/deskrig/internal/tool"
)

type launchInput struct {
	Command []string `json:"command" desc:"The program and its arguments; no shell reads them" required:"true"`
	Wait    int      `json:"wait" desc:"Milliseconds to wait for its window; default 30000" min:"1" max:"3600000" is:"wait"`

	dir string
}

// Launched is the result of app_launch. Window is nil if none came in time.
type Launched struct {
	PID    int         `json:"pid"`
	Window *windowInfo `json:"window,omitempty"`
	Note   string      `json:"note,omitempty"`
}

func (t toolset) appLaunch() tool.Tool {
	return tool.Define(tool.Spec[launchInput, Launched]{
		Name: "app_launch",
		Description: `Start a desktop app, such as ["libreoffice","--calc","a.ods"], and return its window. ` +
			"It is judged as a command, and stays open when you leave.",
		Destructive: true,
		Effects: func(_ context.Context, c *tool.Caller, in *launchInput) (tool.Effects, error) {
			if len(in.Command) == 0 || in.Command[0] == "" {
				return tool.Effects{}, fault.New(fault.InvalidArgument, `No program is named. Give command, such as ["firefox"].`)
			}
			dir, err := realpath.Resolve(c.Dir)
			in.dir = dir
			// Its window takes the focus, as input would.
			effects := tool.Effects{Commands: []tool.Command{{Words: in.Command, Dir: dir, Env: c.Environ()}}, Input: true, Screen: true}
			return effects, cmp.Or(err, t.desks.Stopped(c.ID))
		},
		Run: t.launch,
	})
}

func (t toolset) launch(ctx context.Context, c *tool.Caller, in *launchInput) (*Launched, error) {
	desk, err := t.desks.Open(ctx, c.Environ())
	if err != nil {
		return nil, err
	}
	app := desktop.App{Words: in.Command, Dir: in.dir, Env: c.Environ()}
	if c.Confine != nil {
		app.Words, err = c.Confine(app.Words)
		if err != nil {
			return nil, err
		}
	}
	var started desktop.Started
	err = desk.Drive(ctx, agentOf(c), func(ctx context.Context, controller *desktop.Controller) (err error) {
		started, err = controller.Launch(ctx, app, time.Duration(cmp.Or(in.Wait, 30_000))*time.Millisecond)
		return err
	})
	if err != nil {
		return nil, err
	}
	if started.Window.ID == 0 {
		return &Launched{PID: started.PID, Note: "It was started, but no window of it has shown yet. See window_list; " +
			"do not start it again."}, nil
	}
	screens, err := desk.Screens(ctx)
	if err != nil {
		return nil, err
	}
	return &Launched{PID: started.PID, Window: new(describe(started.Window, screens))}, nil
}
