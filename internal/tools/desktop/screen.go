package desktop

import (
	"cmp"
	"context"
	"image"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/tool"
)

type monitorInfo struct {
	Monitor     int     `json:"monitor"`
	Name        string  `json:"name"`
	Primary     bool    `json:"primary"`
	Width       int     `json:"width"`
	Height      int     `json:"height"`
	ScaleFactor float64 `json:"scale_factor"`
	PixelWidth  int     `json:"pixel_width"`
	PixelHeight int     `json:"pixel_height"`
	// Place is where the system has it among the others, in its own units.
	Place *box `json:"place"`
}

type ScreenInfo struct {
	Width       int           `json:"width"`
	Height      int           `json:"height"`
	ScaleFactor float64       `json:"scale_factor"`
	System      string        `json:"system"`
	Monitors    []monitorInfo `json:"monitors"`
}

func (t toolset) screenInfo() tool.Tool {
	return looking(t, GetScreenInfo,
		"Size of the screen, and the monitors. All coordinates are pixels of a monitor's default screenshot, which is width by height; "+
			"Deskrig converts them. scale_factor is the display's setting, not something to apply.",
		func(ctx context.Context, desk *desktop.Desk, in *OnMonitor) (*ScreenInfo, error) {
			s, err := desk.Screen(ctx, in.Monitor)
			if err != nil {
				return nil, err
			}
			screens, err := desk.Screens(ctx)
			var monitors []monitorInfo
			for _, s := range screens {
				monitors = append(monitors,
					monitorInfo{s.Index, s.Name, s.Index == 0, s.Size.X, s.Size.Y, s.Scale, s.Pixels.X, s.Pixels.Y, boxOf(s.Bounds)})
			}
			return &ScreenInfo{Width: s.Size.X, Height: s.Size.Y, ScaleFactor: s.Scale, System: desk.Driver().Name(),
				Monitors: monitors}, err
		})
}

type ScreenshotInput struct {
	OnMonitor
	Window string `json:"window" desc:"Id, or part of a title or app name"`
	Region *box   `json:"region" desc:"Part of the screen, shown in full detail"`
	Save   bool   `json:"save" desc:"Also keep it in a private file for a day"`
}

func (in *ScreenshotInput) shoot(ctx context.Context, desk *desktop.Desk) (desktop.Shot, error) {
	if in.Window != "" {
		if in.Region != nil {
			return desktop.Shot{}, fault.New(fault.InvalidArgument, "Both window and region are given. Give one of them.")
		}
		w, err := desk.Window(ctx, in.Window)
		if err != nil {
			return desktop.Shot{}, err
		}
		return desk.ScreenshotWindow(ctx, w)
	}
	s, err := desk.Screen(ctx, in.Monitor)
	if err != nil {
		return desktop.Shot{}, err
	}
	if r := in.Region; r != nil {
		return desk.ScreenshotRegion(ctx, s, image.Rect(r.X, r.Y, r.X+r.Width, r.Y+r.Height))
	}
	return desk.Screenshot(ctx, s)
}

type Screenshot struct {
	tool.Content
	Width   int    `json:"width"`
	Height  int    `json:"height"`
	Monitor int    `json:"monitor"`
	Region  *box   `json:"region,omitempty"`
	Path    string `json:"path,omitempty"`
}

func (t toolset) screenshot() tool.Tool {
	return looking(t, TakeScreenshot,
		"Picture of a monitor, a window or a region. A monitor's pixels are the coordinates for the mouse; "+
			"for a window or region, the result's region says which coordinates it spans. To read much text, use screen_read_text.",
		func(ctx context.Context, desk *desktop.Desk, in *ScreenshotInput) (*Screenshot, error) {
			shot, err := in.shoot(ctx, desk)
			if err != nil {
				return nil, err
			}
			out := &Screenshot{Width: shot.Size.X, Height: shot.Size.Y, Monitor: shot.Screen.Index}
			out.Images = images(shot.Encoded)
			if in.Window != "" || in.Region != nil {
				out.Region = boxOf(shot.Region)
			}
			if in.Save {
				out.Path, err = desk.Save(shot)
			}
			return out, err
		})
}

type recentFramesInput struct {
	OnMonitor
	Seconds float64 `json:"seconds" desc:"How far back; default and at most 5" min:"0.1"`
}

type frameSheet struct {
	tool.Content
	FrameCount int     `json:"frame_count"`
	Timestamps []int64 `json:"timestamps"`
	Shown      []int   `json:"shown"`
	Columns    int     `json:"columns"`
	RecordedMS int64   `json:"recorded_ms"`
}

func (t toolset) recentFrames() tool.Tool {
	return looking(t, "get_recent_frames",
		"What the screen has just shown, such as an animation or a passing message: "+
			"the distinct frames at 10 a second, up to 12 on one sheet in reading order. "+
			"Recording runs for a minute after this call and briefly after input; if it was off, the call watches for a second.",
		func(ctx context.Context, desk *desktop.Desk, in *recentFramesInput) (*frameSheet, error) {
			s, err := desk.Screen(ctx, in.Monitor)
			if err != nil {
				return nil, err
			}
			longest := desktop.RingLength.Seconds()
			frames, recorded, err := desk.RecentFrames(ctx, s,
				time.Duration(min(cmp.Or(in.Seconds, longest), longest)*float64(time.Second)))
			if err != nil {
				return nil, err
			}
			stamps := make([]int64, len(frames))
			for i, frame := range frames {
				stamps[i] = frame.Time.UnixMilli()
			}
			sheet, shown, columns := desktop.Sheet(frames)
			return &frameSheet{
				Content:    tool.Content{Images: images(sheet)},
				FrameCount: len(frames), Timestamps: stamps, Shown: shown, Columns: columns, RecordedMS: recorded.Milliseconds(),
			}, nil
		})
}

type Permissions struct {
	System      string              `json:"system,omitempty"`
	Permissions []driver.Permission `json:"permissions"`
}

func (t toolset) checkPermissions() tool.Tool {
	return tool.Define(tool.Spec[tool.None, Permissions]{
		Name: CheckPermissions,
		Description: "Whether screen capture, input, window control, accessibility and OCR work on this desktop, " +
			"with the remedy for each that does not.",
		ReadOnly: true,
		Run: func(ctx context.Context, c *tool.Caller, _ *tool.None) (*Permissions, error) {
			desk, err := t.desks.Open(ctx, c.Environ())
			if err != nil {
				return &Permissions{Permissions: []driver.Permission{
					{Name: driver.CanCapture, Hint: err.Error()}, {Name: driver.CanInput, Hint: err.Error()},
				}}, nil
			}
			return &Permissions{System: desk.Driver().Name(), Permissions: desk.Permissions(ctx)}, nil
		},
	})
}

type ScreenWaitInput struct {
	OnMonitor
	Until  string `json:"until" required:"true" enum:"changed,settled,text"`
	Text   string `json:"text" desc:"For until=text; case and spacing are ignored"`
	Window string `json:"window" desc:"Where to look for the text; default the active window"`
	Wait   int    `json:"wait" desc:"Milliseconds; default 10000" min:"1" max:"3600000" is:"wait"`
}

type Waited struct {
	Met      bool  `json:"met"`
	WaitedMS int64 `json:"waited_ms"`
}

func (t toolset) screenWait() tool.Tool {
	return looking(t, WaitForScreen,
		"Wait until the screen changes from what it shows now, has been still for 300 ms, or a window holds a text. "+
			"Returns met:false if the wait runs out.",
		func(ctx context.Context, desk *desktop.Desk, in *ScreenWaitInput) (*Waited, error) {
			if (in.Until == "text") == (strings.TrimSpace(in.Text) == "") {
				return nil, fault.New(fault.InvalidArgument,
					"Argument \"text\" goes with until=text, and only with it. Give both or neither.")
			}
			s, err := desk.Screen(ctx, in.Monitor)
			if err != nil {
				return nil, err
			}
			started := time.Now()
			ctx, cancel := context.WithTimeout(ctx, time.Duration(cmp.Or(in.Wait, 10_000))*time.Millisecond)
			defer cancel()
			var met bool
			switch in.Until {
			case "changed":
				met, err = desk.WaitChanged(ctx, s)
			case "settled":
				met, err = desk.WaitSettled(ctx, s)
			default:
				met, err = desk.WaitText(ctx, s, in.Window, in.Text)
			}
			return &Waited{Met: met, WaitedMS: time.Since(started).Milliseconds()}, err
		})
}
