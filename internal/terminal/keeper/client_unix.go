//go:build unix

package keeper

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/deskrig/deskrig/internal/base/ipc"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/terminal/tree"
)

// answerLimit is how long a keeper may take to greet a daemon, or to quit.
const answerLimit = 30 * time.Second

// Client is a daemon's connection to one keeper. It is safe for concurrent use.
type Client struct {
	// Process is the keeper's.
	Process tree.Process

	home string
	link *link

	// asking is held from a request to its reply.
	asking  sync.Mutex
	replies chan message
	gone    chan struct{}

	mu      sync.Mutex
	running map[string]chan Exit
}

// Attach connects to the keeper that is running, if one is, and returns what it holds.
func Attach(options Options) (*Client, Inheritance, error) {
	peer, err := dial(context.Background(), options.Home)
	if err != nil {
		return nil, Inheritance{}, err
	}
	c := &Client{
		home:    options.Home,
		link:    peer,
		replies: make(chan message, 1),
		gone:    make(chan struct{}),
		running: map[string]chan Exit{},
	}
	_ = peer.SetDeadline(time.Now().Add(answerLimit))
	inherited, err := c.attach(options)
	if err != nil {
		peer.Close()
		return nil, Inheritance{}, err
	}
	_ = peer.SetDeadline(time.Time{})
	go c.listen()
	return c, inherited, nil
}

// Start starts a keeper and connects to it. The caller must hold the daemon's lock.
func Start(options Options) (*Client, error) {
	listener, err := ipc.ListenAs(options.Home, socketName)
	if err != nil {
		return nil, err
	}
	socket, _ := listener.(*net.UnixListener)
	socket.SetUnlinkOnClose(false)
	file, err := socket.File()
	socket.Close()
	if err != nil {
		return nil, err
	}
	cmd := exec.Command(options.Program, Command)
	cmd.Dir = "/"
	cmd.Env = options.env()
	cmd.Stdin = file
	err = tree.Outside(func() error { return spawn.Detach(cmd) })
	file.Close()
	if err != nil {
		return nil, err
	}
	go func() { _ = cmd.Wait() }() // a keeper that exits first leaves no zombie
	c, _, err := Attach(options)
	return c, err
}

func (o Options) env() spawn.Env { return spawn.Scrubbed(os.Environ()).With("DESKRIG_HOME", o.Home) }

func dial(ctx context.Context, home string) (*link, error) {
	conn, err := ipc.DialAs(ctx, home, socketName)
	if err != nil {
		return nil, err
	}
	socket, _ := conn.(*net.UnixConn)
	return &link{UnixConn: socket}, nil
}

func (c *Client) attach(options Options) (inherited Inheritance, err error) {
	revival := Launch{Path: options.Program, Words: []string{options.Program, "daemon", "start"}, Dir: options.Home, Env: options.env()}
	err = c.link.send(message{Op: opAttach, Launch: revival.encode(), Grace: options.Grace})
	for err == nil {
		var m message
		m, err = c.link.receive()
		switch {
		case m.Op == opDone:
			c.Process = m.Keeper
			return inherited, err
		case m.Op == opHold && m.Tree != nil:
			inherited.Programs = append(inherited.Programs, c.inherit(&m))
		case m.Op == opNote && m.Note != nil:
			inherited.Notes = append(inherited.Notes, *m.Note)
		}
	}
	return inherited, err
}

func (c *Client) inherit(m *message) *Held {
	held := &Held{Tree: m.Tree, Exited: make(chan Exit, 1)}
	held.Input = &Input{client: c, name: m.Tree.Name, label: m.Label, busy: m.Backlog > 0}
	for _, fd := range m.fds {
		held.Files = append(held.Files, os.NewFile(uintptr(fd), m.Tree.Name))
	}
	if m.Exit != nil {
		held.Exited <- *m.Exit
	} else {
		c.running[m.Tree.Name] = held.Exited
	}
	return held
}

// listen is the client's one goroutine, which ends with the keeper.
func (c *Client) listen() {
	for {
		m, err := c.link.receive()
		if err != nil {
			break
		}
		closeAll(m.fds)
		if m.Op == opDone {
			c.replies <- m
		} else if exited := c.forget(m.Name); exited != nil && m.Exit != nil {
			exited <- *m.Exit
		}
	}
	c.link.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	close(c.gone)
	for _, exited := range c.running {
		exited <- Exit{Unknown: true}
	}
	clear(c.running)
}

func (c *Client) forget(name string) chan Exit {
	c.mu.Lock()
	defer c.mu.Unlock()
	exited := c.running[name]
	delete(c.running, name)
	return exited
}

// Gone is closed when the keeper has ended.
func (c *Client) Gone() <-chan struct{} { return c.gone }

func (c *Client) ask(request message, files []*os.File) (message, error) {
	c.asking.Lock()
	defer c.asking.Unlock()
	if err := c.link.sendFiles(request, files); err != nil {
		return message{}, fmt.Errorf("the keeper cannot be reached (%w); try again", err)
	}
	select {
	case reply := <-c.replies:
		if reply.Errno != 0 {
			return reply, reply.Errno
		}
		return reply, nil
	case <-c.gone:
		return message{}, errors.New("the keeper has died; try again")
	}
}

// Run has the keeper start a tree of this name on a terminal, whose program's end is
// the last of the files, and hold those.
func (c *Client) Run(name string, l Launch, files []*os.File) (*Held, error) {
	held := &Held{Input: &Input{client: c, name: name}, Exited: make(chan Exit, 1)}
	c.mu.Lock()
	c.running[name] = held.Exited
	c.mu.Unlock()
	began := time.Now()
	reply, err := c.ask(message{Op: opStart, Name: name, Launch: l.encode()}, files)
	if err != nil {
		c.forget(name)
		return nil, err
	}
	held.Tree = reply.Tree.StartedAfter(began)
	return held, nil
}

// Hold gives the keeper the files of a tree that this process started.
func (c *Client) Hold(started *tree.Tree, files []*os.File) error {
	return c.link.sendFiles(message{Op: opHold, Tree: started}, files)
}

// Release has the keeper close a tree's files and forget it.
func (c *Client) Release(name string) { _ = c.link.send(message{Op: opRelease, Name: name}) }

// Put stores a note, or removes it if it has no value.
func (c *Client) Put(note Note) { _ = c.link.send(message{Op: opNote, Note: &note}) }

// Leave makes sure that the next daemon finds the keeper. The connection lasts until
// this process ends, so that two daemons never read one terminal.
func (c *Client) Leave() { _, _ = c.ask(message{Op: opListen}, nil) }

// Quit ends the keeper, with anything that it still holds.
func (c *Client) Quit() {
	_ = c.link.SetDeadline(time.Now().Add(answerLimit))
	_ = c.link.send(message{Op: opQuit})
	<-c.gone
	_ = os.Remove(ipc.AddressOf(c.home, socketName))
}

// Present reports whether a keeper listens for a home folder.
func Present(ctx context.Context, home string) bool {
	peer, err := dial(ctx, home)
	if err == nil {
		peer.Close()
	}
	return err == nil
}

// StartDaemon has a home folder's keeper start the daemon, and reports whether it has.
// A caller may be running in a session, and a daemon that it started would belong to that.
func StartDaemon(ctx context.Context, home string, l Launch, output *os.File) bool {
	peer, err := dial(ctx, home)
	if err != nil {
		return false
	}
	defer peer.Close()
	defer context.AfterFunc(ctx, func() { peer.Close() })()
	if peer.sendFiles(message{Op: opStartDaemon, Launch: l.encode()}, []*os.File{output}) != nil {
		return false
	}
	reply, err := peer.receive()
	return err == nil && reply.Errno == 0
}
