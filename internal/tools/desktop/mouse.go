package desktop

import (
	"cmp"
	"context"
	"fmt"
	"image"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/keys"
	"github.com/deskrig/deskrig/internal/tool"
)

type pointerPlace struct {
	Monitor int `json:"monitor"`
	X       int `json:"x"`
	Y       int `json:"y"`
}

func (t toolset) mousePosition() tool.Tool {
	return looking(t, "mouse_get_position", "Where the pointer is: its monitor, x and y.",
		func(ctx context.Context, desk *desktop.Desk, _ *OnMonitor) (*pointerPlace, error) {
			s, at, err := desk.Pointer(ctx)
			return &pointerPlace{Monitor: s.Index, X: at.X, Y: at.Y}, err
		})
}

type moveInput struct {
	X int `json:"x" required:"true"`
	Y int `json:"y" required:"true"`
	input
}

func (in *moveInput) point() image.Point { return image.Pt(in.X, in.Y) }

func (in *moveInput) plan(verb string) (string, error) {
	_, err := in.screen.Locate(in.point())
	return fmt.Sprintf("%s %d, %d", verb, in.X, in.Y), err
}

func (t toolset) mouseMove() tool.Tool {
	return acting(t, action[moveInput]{
		name:        "mouse_move",
		description: "Move the pointer to x, y in screenshot pixels, as for hovering.",
		plan:        func(_ context.Context, in *moveInput) (string, error) { return in.plan("Move the pointer to") },
		run: func(ctx context.Context, controller *desktop.Controller, in *moveInput) (*Acted, error) {
			return nil, controller.Move(ctx, in.screen, in.point())
		},
	})
}

type withButton struct {
	Button string `json:"button" desc:"Default left" enum:"left,right,middle"`
}

func (in withButton) button() driver.Button {
	switch in.Button {
	case "right":
		return driver.Right
	case "middle":
		return driver.Middle
	}
	return driver.Left
}

type withModifiers struct {
	Modifiers []string `json:"modifiers" desc:"Keys held meanwhile, such as ctrl or shift"`

	held []keys.Key
}

// planModifiers adds them to the description of what would be done.
func (in *withModifiers) planModifiers(detail string, err error) (string, error) {
	if err != nil || len(in.Modifiers) == 0 {
		return detail, err
	}
	in.held, err = desktop.Modifiers(in.Modifiers)
	return detail + " with " + strings.Join(in.Modifiers, "+"), err
}

type clickInput struct {
	moveInput
	withButton
	withModifiers
	withHold
	Clicks int `json:"clicks" desc:"1 to 3; default 1" min:"1" max:"3"`
}

func (t toolset) mouseClick() tool.Tool {
	return acting(t, action[clickInput]{
		name:        "mouse_click",
		description: "Click at x, y in screenshot pixels.",
		plan: func(_ context.Context, in *clickInput) (string, error) {
			if in.Hold > 0 && in.Clicks > 1 {
				return "", fault.New(fault.InvalidArgument, "A held button is one click. Leave out hold or clicks.")
			}
			return in.planModifiers(in.plan("Click at"))
		},
		run: func(ctx context.Context, controller *desktop.Controller, in *clickInput) (*Acted, error) {
			return nil, controller.WithKeys(ctx, in.held, func() error {
				if in.Hold > 0 {
					return controller.HoldButton(ctx, in.screen, in.point(), in.button(), in.length())
				}
				return controller.Click(ctx, in.screen, in.point(), in.button(), cmp.Or(in.Clicks, 1))
			})
		},
	})
}

type dragInput struct {
	X1 int `json:"x1" required:"true"`
	Y1 int `json:"y1" required:"true"`
	X2 int `json:"x2" required:"true"`
	Y2 int `json:"y2" required:"true"`
	withButton
	withModifiers
	input
	ToMonitor *int `json:"to_monitor" desc:"Monitor of x2, y2, if another" min:"0"`

	end desktop.Screen
}

func (t toolset) mouseDrag() tool.Tool {
	return acting(t, action[dragInput]{
		name:        "mouse_drag",
		description: "Press at x1, y1, move to x2, y2 and release: drag and drop, select text or move a slider.",
		plan: func(ctx context.Context, in *dragInput) (detail string, err error) {
			if in.end, err = in.desk.Screen(ctx, *cmp.Or(in.ToMonitor, &in.Monitor)); err != nil {
				return "", err
			}
			_, startErr := in.screen.Locate(image.Pt(in.X1, in.Y1))
			_, endErr := in.end.Locate(image.Pt(in.X2, in.Y2))
			return in.planModifiers(fmt.Sprintf("Drag from %d, %d to %d, %d", in.X1, in.Y1, in.X2, in.Y2), cmp.Or(startErr, endErr))
		},
		run: func(ctx context.Context, controller *desktop.Controller, in *dragInput) (*Acted, error) {
			return nil, controller.WithKeys(ctx, in.held, func() error {
				return controller.Drag(ctx, in.screen, image.Pt(in.X1, in.Y1), in.end, image.Pt(in.X2, in.Y2), in.button())
			})
		},
	})
}

const (
	maxScroll       = 24
	pixelsPerScroll = 20
)

// ScrollInput is the arguments of mouse_scroll.
type ScrollInput struct {
	DX int  `json:"dx" desc:"Positive is right"`
	DY int  `json:"dy" desc:"Negative is down"`
	X  *int `json:"x" desc:"With y, where to scroll; default at the pointer"`
	Y  *int `json:"y"`
	withModifiers
	input

	at *image.Point
}

func (t toolset) mouseScroll() tool.Tool {
	return acting(t, action[ScrollInput]{
		name: Scroll,
		description: "Scroll what is under the pointer. A unit is about 20 px; " +
			"dx and dy are clamped to ±24, so that screenshots of a document overlap.",
		plan: func(_ context.Context, in *ScrollInput) (detail string, err error) {
			in.DX, in.DY = min(max(in.DX, -maxScroll), maxScroll), min(max(in.DY, -maxScroll), maxScroll)
			switch {
			case in.DX == 0 && in.DY == 0:
				err = fault.New(fault.InvalidArgument, "There is nothing to scroll by. Give dy, negative for down, or dx.")
			case (in.X == nil) != (in.Y == nil):
				err = fault.New(fault.InvalidArgument, "Only one of x and y is given. Give both, or neither.")
			case in.X != nil:
				in.at = &image.Point{X: *in.X, Y: *in.Y}
				_, err = in.screen.Locate(*in.at)
			}
			return in.planModifiers("Scroll", err)
		},
		run: func(ctx context.Context, controller *desktop.Controller, in *ScrollInput) (*Acted, error) {
			return &Acted{DX: &in.DX, DY: &in.DY}, controller.WithKeys(ctx, in.held, func() error {
				return controller.Scroll(ctx, in.screen, in.at, image.Pt(in.DX, -in.DY).Mul(pixelsPerScroll))
			})
		},
	})
}
