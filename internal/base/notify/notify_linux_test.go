package notify

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"github.com/deskrig/deskrig/e2e"
	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
)

// desktop is a notification service on a private bus.
type desktop struct {
	env    spawn.Env
	conn   *dbus.Conn
	bodies chan string
	closed chan uint32

	titlesOnly atomic.Bool
	// onNotify, if set, runs before a notification's id is returned.
	onNotify atomic.Pointer[func()]
}

func (d *desktop) GetCapabilities() ([]string, *dbus.Error) {
	if d.titlesOnly.Load() {
		return []string{"actions"}, nil
	}
	return []string{"actions", "body", "body-markup"}, nil
}

func (d *desktop) Notify(_ string, _ uint32, _, title, body string, _ []string, _ map[string]dbus.Variant, _ int32) (uint32, *dbus.Error) {
	d.bodies <- cmp.Or(body, title)
	if hook := d.onNotify.Load(); hook != nil {
		(*hook)()
	}
	return 7, nil
}

func (d *desktop) CloseNotification(id uint32) *dbus.Error {
	d.closed <- id
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newDesktop(t *testing.T) *desktop {
	address := e2e.Bus(t)
	d := &desktop{env: spawn.Env{"DBUS_SESSION_BUS_ADDRESS=" + address}, bodies: make(chan string, 8), closed: make(chan uint32, 8)}
	var err error
	d.conn, err = dbus.Connect(address)
	must(t, err)
	t.Cleanup(func() { d.conn.Close() })
	must(t, d.conn.Export(d, objectPath, service))
	_, err = d.conn.RequestName(service, 0)
	must(t, err)
	return d
}

func TestTextIsNotReadAsMarkup(t *testing.T) {
	d := newDesktop(t)
	must(t, Send(t.Context(), d.env, Message{Body: "a <b> & c\x00"}))
	if got := <-d.bodies; got != "a &lt;b&gt; &amp; c" {
		t.Errorf("the server got %q", got)
	}
}

func TestServerThatShowsOnlyTitles(t *testing.T) {
	d := newDesktop(t)
	d.titlesOnly.Store(true)
	must(t, Send(t.Context(), d.env, Message{Title: "Build", Body: "done"}))
	if got := <-d.bodies; got != "Build: done" {
		t.Errorf("the server got %q", got)
	}
	if _, err := Ask(t.Context(), d.env, Message{Body: "May I?"}, []string{"Yes", "No"}); !fault.Is(err, fault.Unavailable) {
		t.Errorf("a question was put without its text: %v", err)
	}
}

func TestDialogsGetTheTextEscaped(t *testing.T) {
	for _, program := range []string{"zenity", "kdialog"} {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, program), []byte("#!/bin/sh\ncase $* in *'C:\\\\new &lt;b'*) echo Yes;; esac\n"), 0o755))
		wait, err := Ask(t.Context(), spawn.Env{"PATH=" + dir, "DISPLAY=unused"}, Message{Body: `C:\new <b`}, []string{"Yes", "No"})
		if must(t, err); wait() != "Yes" {
			t.Errorf("%s would show another text", program)
		}
	}
}

func TestAnswers(t *testing.T) {
	d := newDesktop(t)
	for _, c := range []struct {
		signal string
		value  any
		want   string
	}{{"ActionInvoked", "Yes", "Yes"}, {"NotificationClosed", dismissedByUser, "No"}, {"NotificationClosed", uint32(1), ""}} {
		wait, err := Ask(t.Context(), d.env, Message{Body: "May I?"}, []string{"Yes", "No"})
		must(t, err)
		must(t, d.conn.Emit(objectPath, service+".ActionInvoked", uint32(8), "Yes"))
		must(t, d.conn.Emit(objectPath, service+"."+c.signal, uint32(7), c.value))
		if got := wait(); got != c.want {
			t.Errorf("%s %v gave %q, want %q", c.signal, c.value, got, c.want)
		}
	}
}

func TestEndingTheContextWithdrawsTheQuestion(t *testing.T) {
	d := newDesktop(t)
	ctx, cancel := context.WithCancel(t.Context())
	wait, err := Ask(ctx, d.env, Message{Body: "May I?"}, []string{"Yes", "No"})
	cancel()
	must(t, err)
	if got := wait(); got != "" || <-d.closed != 7 {
		t.Errorf("got %q", got)
	}
}

func TestAQuestionThatEndsWhileItIsBeingShownIsWithdrawn(t *testing.T) {
	d := newDesktop(t)
	ctx, cancel := context.WithCancel(t.Context())
	d.onNotify.Store(new(func() {
		cancel()
		time.Sleep(50 * time.Millisecond) // so that the cancel comes first
	}))
	wait, err := Ask(ctx, d.env, Message{Body: "May I?"}, []string{"Yes", "No"})
	must(t, err)
	if got := wait(); got != "" || <-d.closed != 7 {
		t.Errorf("got %q", got)
	}
}

func TestNoDesktop(t *testing.T) {
	if err := Send(t.Context(), nil, Message{Body: "hi"}); !fault.Is(err, fault.Unavailable) {
		t.Errorf("Send: %v", err)
	}
	if _, err := Ask(t.Context(), nil, Message{Body: "hi"}, []string{"Yes", "No"}); !fault.Is(err, fault.Unavailable) {
		t.Errorf("Ask: %v", err)
	}
}
