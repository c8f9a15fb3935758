//go:build !darwin && !windows

package notify

import (
	"context"
	"errors"
	"html"
	"slices"
	"strings"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/sessionbus"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// Names and numbers from the Desktop Notifications Specification.
const (
	service         = "org.freedesktop.Notifications"
	objectPath      = "/org/freedesktop/Notifications"
	serverTimeout   = int32(-1)
	noTimeout       = int32(0)
	criticalUrgency = byte(2)
	dismissedByUser = uint32(2)
)

// longBody is about where notification servers start to cut a text.
const longBody = 300

// server is a private connection to a desktop's notification service.
type server struct {
	conn         *dbus.Conn
	capabilities []string
}

func dial(ctx context.Context, env spawn.Env) (*server, error) {
	conn, err := sessionbus.Open(ctx, env)
	if err != nil {
		return nil, fault.New(fault.Unavailable, "No desktop notification can be shown. %w", err)
	}
	s := &server{conn: conn}
	if err := s.call(ctx, "GetCapabilities").Store(&s.capabilities); err != nil {
		conn.Close()
		return nil, unavailable(err)
	}
	return s, nil
}

func unavailable(err error) error {
	return fault.New(fault.Unavailable,
		"No desktop notification can be shown (%w). "+
			"Start the agent from a desktop session that runs a notification service, such as dunst.", err)
}

func (s *server) call(ctx context.Context, method string, args ...any) *dbus.Call {
	return s.conn.Object(service, objectPath).CallWithContext(ctx, service+"."+method, 0, args...)
}

func (s *server) show(ctx context.Context, m Message, actions []string, hints map[string]dbus.Variant, timeout int32) (id uint32, err error) {
	if !slices.Contains(s.capabilities, "body") {
		m = Message{Title: m.Title + ": " + m.Body}
	} else if slices.Contains(s.capabilities, "body-markup") {
		m.Body = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").Replace(m.Body)
	}
	if err := s.call(ctx, "Notify", appName, uint32(0), "", m.Title, m.Body, actions, hints, timeout).Store(&id); err != nil {
		return 0, unavailable(err)
	}
	return id, nil
}

func send(ctx context.Context, env spawn.Env, m Message) error {
	s, err := dial(ctx, env)
	if err != nil {
		return err
	}
	defer s.conn.Close()
	_, err = s.show(ctx, m, nil, nil, serverTimeout)
	return err
}

func ask(ctx context.Context, env spawn.Env, m Message, buttons []string) (Wait, error) {
	first, second := askByNotification, askByDialog
	if len(m.Body) > longBody {
		first, second = second, first
	}
	if wait, err := first(ctx, env, m, buttons); err == nil {
		return wait, nil
	}
	return second(ctx, env, m, buttons)
}

func askByNotification(ctx context.Context, env spawn.Env, m Message, buttons []string) (_ Wait, err error) {
	showing, cancel := context.WithTimeout(ctx, showLimit)
	defer cancel()
	s, err := dial(showing, env)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.conn.Close()
		}
	}()
	// Without its text, the person would agree to something unseen.
	if !slices.Contains(s.capabilities, "actions") || !slices.Contains(s.capabilities, "body") {
		return nil, unavailable(errors.New("this desktop's notifications have no buttons, or no text"))
	}
	// Any program on the bus can send us a signal; only the server's count.
	var owner string
	if err := s.conn.BusObject().CallWithContext(showing, "org.freedesktop.DBus.GetNameOwner", 0, service).Store(&owner); err != nil {
		return nil, unavailable(err)
	}
	signals := make(chan *dbus.Signal, 16)
	s.conn.Signal(signals)
	if err := s.conn.AddMatchSignalContext(showing, dbus.WithMatchSender(owner), dbus.WithMatchInterface(service)); err != nil {
		return nil, unavailable(err)
	}
	var actions []string
	for _, label := range buttons {
		actions = append(actions, label, label)
	}
	// Once it is sent, only its id can take it down again, so a cancel must not cut the reply off.
	sending, cancel := context.WithTimeout(context.WithoutCancel(ctx), showLimit)
	defer cancel()
	id, err := s.show(sending, m, actions, map[string]dbus.Variant{"urgency": dbus.MakeVariant(criticalUrgency)}, noTimeout)
	if err != nil {
		return nil, err
	}
	return func() string {
		defer s.withdraw(id)
		for {
			select {
			case <-ctx.Done():
				return ""
			case signal, open := <-signals:
				switch {
				case !open:
					return ""
				case signal.Sender != owner || len(signal.Body) != 2 || signal.Body[0] != id:
				case signal.Name == service+".ActionInvoked":
					if label, _ := signal.Body[1].(string); slices.Contains(buttons, label) {
						return label
					}
				case signal.Name == service+".NotificationClosed" && signal.Body[1] == dismissedByUser:
					return buttons[len(buttons)-1]
				case signal.Name == service+".NotificationClosed":
					return ""
				}
			}
		}
	}, nil
}

// withdraw takes a notification down, if it is still up, and hangs up.
func (s *server) withdraw(id uint32) {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	s.call(ctx, "CloseNotification", id)
	s.conn.Close()
}

// askByDialog shows a list, since it is the one form in which zenity and
// kdialog both print the choice.
func askByDialog(ctx context.Context, env spawn.Env, m Message, buttons []string) (Wait, error) {
	if env.Get("DISPLAY") == "" && env.Get("WAYLAND_DISPLAY") == "" {
		return nil, fault.New(fault.Unavailable,
			"No dialog can be shown, because there is no display. Start the agent from a desktop session.")
	}
	// Both read markup and backslash escapes.
	text, safe := strings.ReplaceAll(html.EscapeString(m.Body), `\`, `\\`), buttons[len(buttons)-1]
	cmd := env.Command(ctx, "zenity", append([]string{"--list", "--hide-header", "--column=Answer", "--width=640", "--height=360",
		"--title=" + m.Title, "--text=" + text, safe}, buttons[:len(buttons)-1]...)...)
	if cmd.Err != nil {
		args := []string{"--title", m.Title, "--default", safe, "--menu", `<p style="white-space:pre-wrap">` + text + "</p>"}
		for _, label := range buttons {
			args = append(args, label, label)
		}
		cmd = env.Command(ctx, "kdialog", args...)
	}
	return startDialog(cmd, func(output string, exitCode int) string {
		// Dismissing it and failing to reach the display look the same.
		if exitCode == 0 && slices.Contains(buttons, output) {
			return output
		}
		return ""
	})
}
