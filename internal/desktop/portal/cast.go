//go:build linux

package portal

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"io"
	"os"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/deskrig/deskrig/internal/base/event"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/desktop/driver"
	"github.com/deskrig/deskrig/internal/desktop/picture"
)

const (
	// gstLaunch receives a monitor's PipeWire stream for us. PipeWire's client
	// is a C library, which this program does not load.
	gstLaunch = "gst-launch-1.0"

	// castRate bounds the frames a second, each of which goes through a pipe.
	castRate = 15
	// castIdle is how long a stream is received after its last use.
	castIdle = 15 * time.Second
	// firstFrameTimeout allows for GStreamer's first run, which lists its plugins.
	firstFrameTimeout = 30 * time.Second

	// InstallGStreamer is the remedy where CanCast fails on a desktop that has the portal.
	InstallGStreamer = "Install GStreamer's tools, base plugins and PipeWire plugin " +
		"(on Debian and Ubuntu: gstreamer1.0-tools gstreamer1.0-plugins-base gstreamer1.0-pipewire)."
)

// cast is a stream that is being received. The compositor sends a frame only
// when the monitor changes.
type cast struct {
	size image.Point
	stop context.CancelFunc
	// first is closed with the first frame, and done when no more will come.
	first, done chan struct{}
	err         error // set before done is closed

	mu sync.Mutex
	// newest is the last whole frame if fresh is set, and else spare memory.
	// lent is the one that Capture last returned.
	newest, lent picture.Frame
	fresh        bool
	watchers     map[chan struct{}]bool
	idle         *time.Timer
}

// CanCast reports whether Capture and Watch can work.
func (p *Portal) CanCast(ctx context.Context) bool {
	if p.current() == nil && !p.Has(ctx, RemoteDesktop) {
		return false
	}
	if !p.hasGStreamer.Load() {
		p.hasGStreamer.Store(p.hasElement(ctx, "pipewiresrc") && p.hasElement(ctx, "videoscale"))
	}
	return p.hasGStreamer.Load()
}

func (p *Portal) hasElement(ctx context.Context, name string) bool {
	return p.env.Command(ctx, "gst-inspect-1.0", name).Run() == nil
}

// Capture returns a monitor's pixels, valid until the next call.
func (p *Portal) Capture(ctx context.Context, m driver.Monitor) (picture.Frame, error) {
	c, err := p.castOf(ctx, m)
	if err != nil {
		return picture.Frame{}, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.fresh {
		c.lent, c.newest = c.newest, c.lent
		c.fresh = false
	}
	return c.lent, nil
}

// Watch signals after each new frame, until ctx ends. The channel is closed if
// the stream ends first.
func (p *Portal) Watch(ctx context.Context, m driver.Monitor) (<-chan struct{}, error) {
	c, err := p.castOf(ctx, m)
	if err != nil {
		return nil, err
	}
	changed := make(chan struct{}, 1)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.watchers[changed] = true
	go func() {
		select {
		case <-ctx.Done():
		case <-c.done:
			defer close(changed)
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.watchers, changed)
		c.idle.Reset(castIdle)
	}()
	return changed, nil
}

// castOf returns a monitor's cast once it has a frame, and starts it if need be.
func (p *Portal) castOf(ctx context.Context, m driver.Monitor) (*cast, error) {
	s, err := p.session(ctx)
	if err != nil {
		return nil, err
	}
	monitor, err := s.streamAt(ctx, m.Bounds.Min.Add(m.Bounds.Size().Div(2)))
	if err != nil {
		return nil, err
	}
	p.mu.Lock()
	if monitor.cast == nil || !monitor.cast.renew(m.Pixels) {
		monitor.cast = p.startCast(s, monitor, m.Pixels)
	}
	c := monitor.cast
	p.mu.Unlock()

	select {
	case <-c.first:
		return c, nil
	case <-c.done:
		return nil, c.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// renew puts off the idle stop. It reports false, and stops the cast, if that
// cannot serve frames of this size.
func (c *cast) renew(size image.Point) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	wasRunning := c.idle.Stop() || len(c.watchers) > 0
	if !wasRunning || c.size != size || event.Closed(c.done) {
		c.stop()
		return false
	}
	c.idle.Reset(c.idleTimeout())
	return true
}

func (c *cast) idleTimeout() time.Duration {
	if event.Closed(c.first) {
		return castIdle
	}
	return firstFrameTimeout
}

func (c *cast) stopUnlessWatched() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.watchers) == 0 {
		c.stop()
	}
}

func (p *Portal) startCast(s *session, monitor *stream, size image.Point) *cast {
	ctx, stop := context.WithCancel(s.life)
	c := &cast{size: size, stop: stop, first: make(chan struct{}), done: make(chan struct{}), watchers: map[chan struct{}]bool{}}
	c.idle = time.AfterFunc(firstFrameTimeout, c.stopUnlessWatched)
	p.work.Go(func() {
		defer close(c.done)
		defer stop()
		err := p.receive(ctx, s, monitor.node, c)
		c.err = fault.New(fault.Unavailable, "The screen's stream has ended (%.300v). Check that PipeWire runs, and try again.", err)
		// The session outlives the cast by hours, and must not keep its pictures.
		p.mu.Lock()
		defer p.mu.Unlock()
		if monitor.cast == c {
			monitor.cast = nil
		}
	})
	return c
}

// receive reads frames until ctx or the stream ends, and returns why.
func (p *Portal) receive(ctx context.Context, s *session, node uint32, c *cast) error {
	var fd dbus.UnixFD
	err := s.conn.Object(service, root).CallWithContext(ctx, prefix+screenCast+".OpenPipeWireRemote", 0, s.path, options{}).Store(&fd)
	if err != nil {
		return err
	}
	remote := os.NewFile(uintptr(fd), "pipewire")
	defer remote.Close()

	pipeline := fmt.Sprintf("pipewiresrc fd=3 path=%d always-copy=true ! video/x-raw,format=BGRx,max-framerate=%d/1 ! "+
		"videoscale ! video/x-raw,width=%d,height=%d ! fdsink sync=false", node, castRate, c.size.X, c.size.Y)
	cmd := p.env.Command(ctx, gstLaunch, append([]string{"--quiet"}, strings.Fields(pipeline)...)...)
	var complaint bytes.Buffer
	cmd.ExtraFiles = []*os.File{remote}
	cmd.Stderr = &complaint
	// With no frame to write, it would never notice that the daemon was killed. The
	// signal comes when the starting thread ends, so that thread must stay ours.
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	frames, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	c.readFrames(frames)
	c.stop()
	err = cmd.Wait()
	return fmt.Errorf("%w: %s", err, bytes.TrimSpace(complaint.Bytes()))
}

func (c *cast) readFrames(from io.Reader) {
	announce := sync.OnceFunc(func() { close(c.first) })
	for filling := picture.NewFrame(c.size); ; {
		if _, err := io.ReadFull(from, filling.Pix); err != nil {
			return
		}
		c.mu.Lock()
		c.newest, filling = filling, c.newest
		c.fresh = true
		for watcher := range c.watchers {
			driver.Signal(watcher)
		}
		c.mu.Unlock()
		announce()
		if filling.Pix == nil {
			filling = picture.NewFrame(c.size)
		}
	}
}
