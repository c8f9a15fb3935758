//go:build linux

package wayland

import (
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"image"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"

	"encoding/json"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/link"
	"github.com/deskrig/deskrig/internal/desktop/wayland/wlconn"
)

// sway is the path of sway's own socket, which unlike any Wayland protocol tells
// where windows are. It is empty under other compositors.
type sway string

func findSway(env spawn.Env, conn *wlconn.Conn) sway {
	peer := conn.Peer()
	path := cmp.Or(env.Get("SWAYSOCK"), filepath.Join(filepath.Dir(Socket(env)), fmt.Sprintf("sway-ipc.%d.%d.sock", peer.Uid, peer.Pid)))
	if _, err := os.Stat(path); err != nil {
		return ""
	}
	return sway(path)
}

// Message types of sway-ipc(7).
const (
	swayRunCommand = 0
	swaySubscribe  = 2
	swayGetTree    = 4
	swaySendTick   = 10
)

const swayMagic = "i3-ipc"

// open sends a message and reads its reply, on a socket that the caller closes.
func (s sway) open(ctx context.Context, kind uint32, payload string, reply any) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, link.Timeout)
	defer cancel()
	socket, err := new(net.Dialer).DialContext(ctx, "unix", string(s))
	if err == nil {
		defer context.AfterFunc(ctx, func() { socket.Close() })()
		word := binary.NativeEndian.AppendUint32
		if _, err = socket.Write(append(word(word([]byte(swayMagic), uint32(len(payload))), kind), payload...)); err == nil {
			err = receive(socket, reply)
		}
		if err == nil {
			return socket, nil
		}
		socket.Close()
	}
	return nil, cmp.Or(context.Cause(ctx), error(fault.New(fault.Unavailable,
		"sway does not answer (%v). Check that SWAYSOCK is the running session's.", err)))
}

// receive reads one reply or event.
func receive(socket io.Reader, into any) error {
	const maxReply = 64 << 20
	header := make([]byte, len(swayMagic)+8)
	if _, err := io.ReadFull(socket, header); err != nil {
		return err
	}
	body := make([]byte, min(binary.NativeEndian.Uint32(header[len(swayMagic):]), maxReply))
	if _, err := io.ReadFull(socket, body); err != nil {
		return err
	}
	return json.Unmarshal(body, into)
}

func (s sway) ask(ctx context.Context, kind uint32, payload string, reply any) error {
	socket, err := s.open(ctx, kind, payload, reply)
	if err == nil {
		socket.Close()
	}
	return err
}

func (s sway) run(ctx context.Context, commands string) error {
	var results []struct {
		Success bool   `json:"success"`
		Error   string `json:"error"`
	}
	err := s.ask(ctx, swayRunCommand, commands, &results)
	for _, result := range results {
		if !result.Success {
			return fault.New(fault.NotReady,
				"sway refused the command %q (%s). If it is for a window, focus that first.", commands, result.Error)
		}
	}
	return err
}

type swayNode struct {
	ID         uint64 `json:"id"`
	Name       string `json:"name"`
	AppID      string `json:"app_id"`
	PID        int    `json:"pid"`
	Shell      string `json:"shell"`
	Focused    bool   `json:"focused"`
	Visible    bool   `json:"visible"`
	Fullscreen int    `json:"fullscreen_mode"`
	Rect       struct {
		X      int `json:"x"`
		Y      int `json:"y"`
		Width  int `json:"width"`
		Height int `json:"height"`
	} `json:"rect"`
	Title struct {
		Height int `json:"height"`
	} `json:"deco_rect"`
	X11 struct {
		Class string `json:"class"`
	} `json:"window_properties"`
	Focus    []uint64   `json:"focus"`
	Nodes    []swayNode `json:"nodes"`
	Floating []swayNode `json:"floating_nodes"`
}

// views lists the windows: those that float above the rest, each kind in the
// order of last focus.
func (n swayNode) views() []swayNode {
	if n.Shell != "" {
		return []swayNode{n}
	}
	var found []swayNode
	for _, children := range [][]swayNode{n.Floating, n.Nodes} {
		slices.SortStableFunc(children, func(a, b swayNode) int { return slices.Index(n.Focus, a.ID) - slices.Index(n.Focus, b.ID) })
		for _, child := range children {
			found = append(found, child.views()...)
		}
	}
	return found
}

func (s sway) views(ctx context.Context) ([]swayNode, error) {
	var root swayNode
	err := s.ask(ctx, swayGetTree, "", &root)
	views := root.views()
	slices.SortStableFunc(views, func(a, b swayNode) int {
		return cmp.Or(flag(b.Visible)-flag(a.Visible), b.Fullscreen-a.Fullscreen)
	})
	return views, err
}

func (s sway) windows(ctx context.Context) ([]driver.Window, error) {
	views, err := s.views(ctx)
	windows := make([]driver.Window, len(views))
	for i, v := range views {
		windows[i] = driver.Window{
			ID: v.ID, Title: v.Name, App: cmp.Or(v.AppID, v.X11.Class), PID: v.PID,
			Bounds:  image.Rect(v.Rect.X, v.Rect.Y-v.Title.Height, v.Rect.X+v.Rect.Width, v.Rect.Y+v.Rect.Height),
			Focused: v.Focused, Minimized: !v.Visible, Maximized: v.Fullscreen != 0,
		}
	}
	return windows, err
}

func (s sway) focusIsX11(ctx context.Context) (bool, error) {
	views, err := s.views(ctx)
	return slices.ContainsFunc(views, func(v swayNode) bool { return v.Focused && v.Shell == "xwayland" }), err
}

func (s sway) control(ctx context.Context, w driver.Window, action driver.Action, to image.Rectangle) error {
	var command string
	switch action {
	case driver.Focus:
		command = "focus"
	case driver.Minimize:
		command = "move scratchpad"
	case driver.Maximize:
		command = "fullscreen enable"
	case driver.Close:
		command = "kill"
	default:
		command = fmt.Sprintf(
			"fullscreen disable, floating enable, resize set %d px %d px, move absolute position %d %d",
			to.Dx(), to.Dy(), to.Min.X, to.Min.Y)
	}
	return s.run(ctx, fmt.Sprintf("[con_id=%d] %s", w.ID, command))
}
