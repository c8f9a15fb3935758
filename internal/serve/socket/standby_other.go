//go:build !linux

package socket

// Standby is Linux's. Here every call gets a goroutine.
type Standby struct{}

// NewStandby returns nil.
func NewStandby() *Standby { return nil }

func (*Standby) cover(*func()) bool    { return false }
func (*Standby) withdraw(*func()) bool { return true }

// Stop does nothing.
func (*Standby) Stop() {}
