//go:build !linux

package history

import "context"

// watcher sees nothing here, so every look is a full scan. Other systems deliver
// their events later, so an empty queue would not show that nothing has changed.
type watcher struct{}

func newWatcher(string, bool) *watcher { return &watcher{} }

func (*watcher) add(string)                {}
func (*watcher) poll(string)               {}
func (*watcher) works() bool               { return false }
func (*watcher) missed()                   {}
func (*watcher) drain() ([]string, bool)   { return nil, true }
func (*watcher) isBehind() bool            { return false }
func (*watcher) wait(context.Context) bool { return false }
func (*watcher) close()                    {}
