package desktop

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/deskrig/deskrig/internal/desktop"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/tool"
)

// settleLimit is the longest wait for the screen to rest after input; a video
// never does.
const settleLimit = 2500 * time.Millisecond

// input is what every tool that acts takes, and what is resolved for it.
type input struct {
	OnMonitor
	Screenshot bool `json:"screenshot" desc:"Return the screen once it has settled"`

	desk *desktop.Desk
	// screen is the one in use. A tool may change it to the one it acted on.
	screen desktop.Screen
}

func (in *input) common() *input { return in }

// Acted is the result of every tool that acts. Each fills in what it has to tell.
type Acted struct {
	tool.Content
	Done   int         `json:"done,omitempty"`
	Typed  int         `json:"typed,omitempty"`
	DX     *int        `json:"dx,omitempty"`
	DY     *int        `json:"dy,omitempty"`
	Closed bool        `json:"closed,omitempty"`
	Window *windowInfo `json:"window,omitempty"`

	// These come with a screenshot.
	Settled         *bool  `json:"settled,omitempty"`
	Monitor         *int   `json:"monitor,omitempty"`
	Width           int    `json:"width,omitempty"`
	Height          int    `json:"height,omitempty"`
	ScreenshotError string `json:"screenshot_error,omitempty"`
}

// action declares a tool that sends input.
type action[In any] struct {
	name        tool.Name[In, Acted]
	description string
	// plan checks the arguments before anyone is asked to consent, and says
	// what would be done.
	plan func(context.Context, *In) (string, error)
	run  func(context.Context, *desktop.Controller, *In) (*Acted, error)
}

func acting[In any, P interface {
	*In
	common() *input
}](t toolset, a action[In]) tool.Tool {
	return tool.Define(tool.Spec[In, Acted]{
		Name:        a.name,
		Description: a.description,
		Destructive: true,
		Effects: func(ctx context.Context, c *tool.Caller, in *In) (effects tool.Effects, err error) {
			common := P(in).common()
			effects = tool.Effects{Input: true, Screen: common.Screenshot, Secret: true}
			// A stopped agent hears of it before it can ask for consent again.
			if err = t.desks.Stopped(c.ID); err != nil {
				return effects, err
			}
			if common.desk, err = t.desks.Open(ctx, c.Environ()); err != nil {
				return effects, err
			}
			if common.screen, err = common.desk.Screen(ctx, common.Monitor); err != nil {
				return effects, err
			}
			detail, err := a.plan(ctx, in)
			effects.Detail = func() string { return detail }
			return effects, err
		},
		Run: func(ctx context.Context, c *tool.Caller, in *In) (*Acted, error) {
			common := P(in).common()
			out := &Acted{}
			err := common.desk.Drive(ctx, agentOf(c), func(ctx context.Context, controller *desktop.Controller) error {
				controller.Record(common.screen)
				done, err := a.run(ctx, controller, in)
				out = cmp.Or(done, out)
				return err
			})
			if err != nil || !common.Screenshot {
				return out, err
			}
			return common.afterwards(ctx, out), nil
		},
	})
}

func agentOf(c *tool.Caller) desktop.Agent {
	return desktop.Agent{ID: c.ID, Name: c.Name(), Gone: c.Disconnected}
}

// afterwards adds the settled screen to a result. The input has been sent, so
// a failure here must not make the agent send it again.
func (in *input) afterwards(ctx context.Context, out *Acted) *Acted {
	waiting, cancel := context.WithTimeout(ctx, settleLimit)
	defer cancel()
	settled, err := in.desk.WaitSettled(waiting, in.screen)
	if errors.Is(err, driver.ErrCannotWatch) {
		err = driver.Pause(ctx, desktop.BlindSettle)
	}
	var shot desktop.Shot
	if err == nil {
		shot, err = in.desk.Screenshot(ctx, in.screen)
	}
	if err != nil {
		out.ScreenshotError = err.Error()
		return out
	}
	out.Settled = &settled
	out.Monitor = &in.screen.Index
	out.Width, out.Height = shot.Size.X, shot.Size.Y
	out.Images = images(shot.Encoded)
	return out
}
