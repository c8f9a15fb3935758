package child

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/companion/voice/wire"
)

const (
	// hung is how long a request may bring neither an event nor its result.
	hung = 2 * time.Minute

	// closing is how long a process may take to let go of a device.
	closing = 3 * time.Second
)

var errEnded = errors.New("the process ended")

// process is one run of deskrig-speech. It also exits by itself when its
// standard input closes, so it cannot outlive a daemon that was killed.
type process struct {
	conn *wire.Conn
	kill context.CancelFunc

	ended chan struct{}
	cause string // set before ended closes

	mu       sync.Mutex
	lastID   uint64
	handlers map[uint64]func(wire.Message)
}

func start(env spawn.Env) (*process, error) {
	path, err := Find(env)
	if err != nil {
		return nil, err
	}
	ctx, kill := context.WithCancel(context.Background())
	cmd := env.Command(ctx, path, wire.Version)
	complaints := &tail{}
	cmd.Stderr = complaints
	in, inErr := cmd.StdinPipe()
	out, outErr := cmd.StdoutPipe()
	if err = errors.Join(inErr, outErr); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		kill()
		return nil, fault.New(fault.Unavailable, "%s cannot be started (%w). Install it again, together with deskrig.", path, err)
	}
	p := &process{conn: wire.NewConn(out, in), kill: kill, ended: make(chan struct{}), handlers: map[uint64]func(wire.Message){}}
	go func() {
		defer close(p.ended)
		p.dispatch()
		kill()
		_ = cmd.Wait() // the state says more
		p.cause = fmt.Sprint(cmd.ProcessState, complaints.reason())
	}()
	return p, nil
}

func (p *process) dispatch() {
	for {
		message, err := p.conn.Receive()
		if err != nil {
			return
		}
		p.mu.Lock()
		if handle := p.handlers[message.ID]; handle != nil {
			handle(message)
		}
		p.mu.Unlock()
	}
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

func (p *process) call(ctx context.Context, request wire.Message, onEvent func(wire.Message)) (wire.Message, error) {
	watchdog := time.AfterFunc(hung, p.kill)
	defer watchdog.Stop()
	results := make(chan wire.Message, 1)
	p.mu.Lock()
	p.lastID++
	request.ID = p.lastID
	p.handlers[request.ID] = func(message wire.Message) {
		if message.Done {
			delete(p.handlers, request.ID)
			results <- message
		} else if ctx.Err() == nil {
			watchdog.Reset(hung)
			onEvent(message)
		}
	}
	p.mu.Unlock()

	// Sending blocks while a frozen process does not read, so it is done
	// aside. A write fails only once the process has ended.
	answered := make(chan struct{})
	defer close(answered)
	go func() {
		_ = p.conn.Send(request)
		select {
		case <-answered:
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			_ = p.conn.Send(wire.Message{ID: request.ID, Op: wire.Cancel})
		}
	}()

	select {
	case result := <-results:
		if result.Error != nil {
			return result, result.Error
		}
		return result, nil
	case <-p.ended:
		return wire.Message{}, errEnded
	case <-ctx.Done():
	}
	// An inference cannot be stopped, and is left to finish. A device must be
	// known to be closed.
	if request.Op == wire.Capture || request.Op == wire.Play {
		watchdog.Reset(closing)
		select {
		case <-results:
		case <-p.ended:
		}
	}
	return wire.Message{}, ctx.Err()
}

// tail keeps the end of a process's standard error.
type tail struct{ text []byte }

func (t *tail) Write(p []byte) (int, error) {
	const kept = 64 << 10
	t.text = append(t.text, p...)
	t.text = t.text[max(0, len(t.text)-kept):]
	return len(p), nil
}

// reason is the last line before any dump that Go's runtime wrote.
func (t *tail) reason() string {
	text, _, _ := bytes.Cut(t.text, []byte("\nSIG"))
	text, _, _ = bytes.Cut(text, []byte("\ngoroutine "))
	if text = bytes.TrimSpace(text); len(text) == 0 {
		return ""
	}
	return fmt.Sprintf(": %.200s", bytes.TrimSpace(text[bytes.LastIndexByte(text, '\n')+1:]))
}
