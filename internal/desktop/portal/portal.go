//go:build linux

// Package portal asks the XDG desktop portal for screenshots and remote input,
// which the person grants in the desktop's own dialogs. It knows nothing of
// Wayland's protocols.
package portal

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/sessionbus"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/desktop/picture"
)

// The portals in use.
const (
	Screenshot    = "Screenshot"
	RemoteDesktop = "RemoteDesktop"
	screenCast    = "ScreenCast"
)

const (
	service = "org.freedesktop.portal.Desktop"
	root    = "/org/freedesktop/portal/desktop"
	prefix  = "org.freedesktop.portal."

	// callTimeout is how long a call waits for a dialog's answer. The dialog
	// stays for dialogTimeout, so that the next call finds the answer.
	callTimeout   = 4 * time.Second
	dialogTimeout = 2 * time.Minute
)

type options = map[string]any

// Portal is a connection to the portal, made on first use.
type Portal struct {
	env  spawn.Env
	life context.Context
	end  context.CancelFunc
	work sync.WaitGroup

	connecting sync.Mutex
	conn       *dbus.Conn

	mu         sync.Mutex
	screenshot *attempt[picture.Frame]
	remote     *attempt[*session]
	onRevoked  func()
}

// New connects to nothing.
func New(env spawn.Env) *Portal {
	p := &Portal{env: env}
	p.life, p.end = context.WithCancel(context.Background())
	return p
}

// Close ends any session, and takes down any dialog.
func (p *Portal) Close() {
	p.end()
	p.work.Wait()
	p.connecting.Lock()
	defer p.connecting.Unlock()
	if p.conn != nil {
		p.conn.Close()
	}
}

func (p *Portal) connect(ctx context.Context) (*dbus.Conn, error) {
	p.connecting.Lock()
	defer p.connecting.Unlock()
	if p.conn == nil || !p.conn.Connected() {
		conn, err := sessionbus.Open(ctx, p.env)
		if err != nil {
			return nil, err
		}
		p.conn = conn
	}
	return p.conn, nil
}

// Has reports whether the desktop has one of the portals.
func (p *Portal) Has(ctx context.Context, name string) bool {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	conn, err := p.connect(ctx)
	return err == nil && conn.Object(service, root).CallWithContext(ctx, "org.freedesktop.DBus.Properties.Get", 0, prefix+name,
		"version").Err == nil
}

// permission is a permission as the person knows it.
type permission struct{ name, remedy string }

func (r permission) refused() error {
	return fault.New(fault.PermissionDenied, "The desktop refused the %s permission. %s", r.name, r.remedy)
}

func (r permission) unanswered() error {
	return fault.New(fault.Unavailable,
		"The desktop has not answered the request for the %s permission. If it shows a dialog, have the person allow it and try again; "+
			"if not, restart xdg-desktop-portal.", r.name)
}

// attempt is a request that may outlast the call that began it.
type attempt[T any] struct {
	done  chan struct{}
	value T
	err   error
}

func begin[T any](p *Portal, do func(context.Context) (T, error)) *attempt[T] {
	a := &attempt[T]{done: make(chan struct{})}
	p.work.Go(func() {
		defer close(a.done)
		ctx, cancel := context.WithTimeout(p.life, dialogTimeout)
		defer cancel()
		a.value, a.err = do(ctx)
	})
	return a
}

func (a *attempt[T]) ended() bool {
	select {
	case <-a.done:
		return true
	default:
		return false
	}
}

func (a *attempt[T]) wait(ctx context.Context, r permission) (value T, err error) {
	select {
	case <-a.done:
		return a.value, a.err
	case <-ctx.Done():
		return value, context.Cause(ctx)
	case <-time.After(callTimeout):
		return value, r.unanswered()
	}
}

// listen subscribes to one object's signal, until stop.
func listen(ctx context.Context, conn *dbus.Conn, path dbus.ObjectPath, name string) (next func(context.Context) *dbus.Signal, stop func(), err error) {
	match, signals := dbus.WithMatchObjectPath(path), make(chan *dbus.Signal, 16)
	conn.Signal(signals)
	stop = func() {
		conn.RemoveSignal(signals)
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = conn.RemoveMatchSignalContext(ctx, match) // the bus forgets it with the connection
	}
	next = func(ctx context.Context) *dbus.Signal {
		for {
			select {
			case signal := <-signals:
				if signal == nil || signal.Path == path && signal.Name == prefix+name {
					return signal
				}
			case <-ctx.Done():
				return nil
			}
		}
	}
	return next, stop, conn.AddMatchSignalContext(ctx, match)
}

// handle returns a token, and the path that the portal makes from it.
func handle(conn *dbus.Conn, kind string) (string, dbus.ObjectPath) {
	token := "deskrig" + rand.Text()
	sender := strings.NewReplacer(":", "", ".", "_").Replace(conn.Names()[0])
	return token, dbus.ObjectPath(root + "/" + kind + "/" + sender + "/" + token)
}

// request makes a call whose answer comes later, as a signal. The subscription
// comes first, or a quick answer would be missed.
func request(ctx context.Context, conn *dbus.Conn, r permission, method string, opts options, args ...any) (map[string]dbus.Variant, error) {
	token, path := handle(conn, "request")
	next, stop, err := listen(ctx, conn, path, "Request.Response")
	defer stop()
	if opts["handle_token"] = token; err == nil {
		err = conn.Object(service, root).CallWithContext(ctx, prefix+method, 0, append(args, opts)...).Err
	}
	if refusal, ok := errors.AsType[dbus.Error](err); ok && strings.HasSuffix(refusal.Name, "NotAllowed") {
		return nil, r.refused()
	} else if err != nil && ctx.Err() == nil {
		return nil, fault.New(fault.Unavailable,
			"The desktop has no portal for the %s permission (%v). "+
				"Install xdg-desktop-portal and your desktop's back end for it, and log in again.", r.name, err)
	}
	signal := next(ctx)
	if signal == nil {
		conn.Object(service, path).Go(prefix+"Request.Close", dbus.FlagNoReplyExpected, nil)
		return nil, r.unanswered()
	}
	var response uint32
	var results map[string]dbus.Variant
	if dbus.Store(signal.Body, &response, &results) != nil || response != 0 {
		return nil, r.refused()
	}
	return results, nil
}
