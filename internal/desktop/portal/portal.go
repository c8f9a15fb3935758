//go:build linux

// Package portal asks the XDG desktop portal for the screen and remote input,
// which the person grants in the desktop's own dialogs. It knows nothing of
// Wayland's protocols.
package portal

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/deskrig/deskrig/internal/base/event"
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
	// stays for longer, so that the next call finds the answer.
	callTimeout = 4 * time.Second
)

type (
	options = map[string]any
	results = map[string]dbus.Variant
)

// Portal is a connection to the portal, made on first use.
type Portal struct {
	env  spawn.Env
	life context.Context
	end  context.CancelFunc
	work sync.WaitGroup

	connecting sync.Mutex
	conn       *dbus.Conn

	hasGStreamer atomic.Bool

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

// permission is something that the person grants in a dialog.
type permission struct {
	name string
	// grant says what to do in the dialog, and remedy what to do after a refusal.
	grant, remedy string
	// dialogTimeout is how long the dialog's answer is waited for.
	dialogTimeout time.Duration
}

func (r permission) refused() error {
	return fault.New(fault.PermissionDenied, "The desktop refused the %s permission. %s", r.name, r.remedy)
}

func (r permission) unanswered() error {
	return fault.New(fault.Unavailable, "The desktop has not answered the request for the %s permission. "+
		"If it shows a dialog, have the person %s, and try again; if not, restart xdg-desktop-portal.", r.name, r.grant)
}

// attempt is a request that may outlast the call that began it.
type attempt[T any] struct {
	done  chan struct{}
	value T
	err   error
}

func begin[T any](p *Portal, r permission, do func(context.Context) (T, error)) *attempt[T] {
	a := &attempt[T]{done: make(chan struct{})}
	p.work.Go(func() {
		defer close(a.done)
		ctx, cancel := context.WithTimeout(p.life, r.dialogTimeout)
		defer cancel()
		a.value, a.err = do(ctx)
	})
	return a
}

func (a *attempt[T]) ended() bool { return event.Closed(a.done) }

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

// subscription hears one object's signal.
type subscription struct {
	conn    *dbus.Conn
	path    dbus.ObjectPath
	name    string
	signals chan *dbus.Signal
}

func (s subscription) rules() [][]dbus.MatchOption {
	return [][]dbus.MatchOption{
		{dbus.WithMatchObjectPath(s.path)},
		{dbus.WithMatchMember("NameOwnerChanged"), dbus.WithMatchArg(0, service)},
	}
}

func subscribe(ctx context.Context, conn *dbus.Conn, path dbus.ObjectPath, name string) (subscription, error) {
	s := subscription{conn: conn, path: path, name: prefix + name, signals: make(chan *dbus.Signal, 16)}
	conn.Signal(s.signals)
	for _, rule := range s.rules() {
		if err := conn.AddMatchSignalContext(ctx, rule...); err != nil {
			s.close()
			return s, fault.New(fault.Unavailable, "The session bus does not answer (%w). Try again.", err)
		}
	}
	return s, nil
}

// next returns nil if the signal will never come: ctx has ended, or the portal
// has quit, and its requests and sessions with it.
func (s subscription) next(ctx context.Context) *dbus.Signal {
	for {
		select {
		case signal := <-s.signals:
			if signal == nil || portalQuit(signal) {
				return nil
			}
			if signal.Path == s.path && signal.Name == s.name {
				return signal
			}
		case <-ctx.Done():
			return nil
		}
	}
}

func portalQuit(signal *dbus.Signal) bool {
	var name, oldOwner, newOwner string
	err := dbus.Store(signal.Body, &name, &oldOwner, &newOwner)
	return err == nil && signal.Name == "org.freedesktop.DBus.NameOwnerChanged" && name == service && oldOwner != ""
}

func (s subscription) close() {
	s.conn.RemoveSignal(s.signals)
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	for _, rule := range s.rules() {
		_ = s.conn.RemoveMatchSignalContext(ctx, rule...) // the bus forgets it with the connection
	}
}

// handle returns a token, and the path that the portal makes from it.
func handle(conn *dbus.Conn, kind string) (string, dbus.ObjectPath) {
	token := "deskrig" + rand.Text()
	sender := strings.NewReplacer(":", "", ".", "_").Replace(conn.Names()[0])
	return token, dbus.ObjectPath(root + "/" + kind + "/" + sender + "/" + token)
}

// request makes a call whose answer comes later, as a signal. The subscription
// comes first, or a quick answer would be missed.
func request(ctx context.Context, conn *dbus.Conn, r permission, method string, opts options, args ...any) (results, error) {
	token, path := handle(conn, "request")
	answer, err := subscribe(ctx, conn, path, "Request.Response")
	if err != nil {
		return nil, err
	}
	defer answer.close()
	opts["handle_token"] = token
	err = conn.Object(service, root).CallWithContext(ctx, prefix+method, 0, append(args, opts)...).Err
	if refusal, ok := errors.AsType[dbus.Error](err); ok && strings.HasSuffix(refusal.Name, "NotAllowed") {
		return nil, r.refused()
	} else if err != nil && ctx.Err() == nil {
		return nil, fault.New(fault.Unavailable,
			"The desktop has no portal for the %s permission (%v). "+
				"Install xdg-desktop-portal and your desktop's back end for it, and log in again.", r.name, err)
	}
	signal := answer.next(ctx)
	if signal == nil {
		conn.Object(service, path).Go(prefix+"Request.Close", dbus.FlagNoReplyExpected, nil)
		return nil, r.unanswered()
	}
	var response uint32
	var got results
	if dbus.Store(signal.Body, &response, &got) != nil || response != 0 {
		return nil, r.refused()
	}
	return got, nil
}
