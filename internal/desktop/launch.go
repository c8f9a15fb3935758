package desktop

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

const (
	// launchGap is how often the windows are listed: not every desktop announces a new one.
	launchGap = 100 * time.Millisecond
	// splashTime is how long a window must last to count as the app's, and not its splash screen.
	splashTime = 500 * time.Millisecond
)

// App is a program to start on the desktop.
type App struct {
	Words []string
	Dir   string
	Env   spawn.Env
}

// Started is a program that runs. Window is the zero one if it has shown none.
type Started struct {
	PID    int
	Window driver.Window
}

// Launch starts an app that outlives the daemon, and waits for its window.
func (c *Controller) Launch(ctx context.Context, app App, wait time.Duration) (Started, error) {
	if err := c.checkAllowed(ctx); err != nil {
		return Started{}, err
	}
	// Browsers and Qt apps show a tree only if accessibility is on when they start.
	_, _ = c.desk.treeReader(ctx)           // the app can do without
	before, _ := c.desk.driver.Windows(ctx) // and so it can without a list of windows
	path, err := app.Env.LookPath(app.Dir, app.Words[0])
	if err != nil {
		return Started{}, err
	}
	cmd := app.Env.Command(context.Background(), path, app.Words[1:]...)
	cmd.Dir = app.Dir
	start := func() error { return spawn.Detach(cmd) }
	if cmd.Path != path { // a batch file on Windows, whose command line Detach would drop
		start = cmd.Start
	}
	if err := start(); err != nil {
		return Started{}, fault.New(fault.Unavailable, "%s cannot be started (%w). Check that it is a program.", path, err)
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }() // it ends with the app, or with the daemon

	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	w, err := c.desk.awaitWindow(ctx, before, exited)
	if errors.Is(err, context.DeadlineExceeded) {
		err = nil
	}
	return Started{PID: cmd.Process.Pid, Window: w}, err
}

// awaitWindow returns a window that is new. It need not be the process's own: a
// launcher may hand the job to an app that runs, which may open only a tab.
func (d *Desk) awaitWindow(ctx context.Context, before []driver.Window, exited <-chan error) (driver.Window, error) {
	var candidate driver.Window
	var since time.Time
	handedOver := false
	for {
		select {
		case err := <-exited:
			if err != nil {
				return driver.Window{}, fault.New(fault.Unavailable,
					"The app ended before it showed a window (%w). Run it in a terminal session to see why.", err)
			}
			handedOver = true
		case <-ctx.Done():
			return candidate, context.Cause(ctx)
		case <-time.After(launchGap):
		}
		windows, _ := d.driver.Windows(ctx) // the app has started, whatever else fails
		i := slices.IndexFunc(windows, func(w driver.Window) bool {
			known := func(old driver.Window) bool {
				return old.ID == w.ID && (!handedOver || !w.Focused || old.Title == w.Title)
			}
			return w.Title != "" && !Ours(w) && !slices.ContainsFunc(before, known)
		})
		switch {
		case i < 0:
			candidate = driver.Window{}
		case windows[i].ID != candidate.ID:
			candidate, since = windows[i], time.Now()
		case time.Since(since) >= splashTime:
			return windows[i], nil
		}
	}
}
