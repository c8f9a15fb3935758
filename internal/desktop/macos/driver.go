//go:build darwin

// Package macos drives a Mac without cgo: pixels through screencapture, input
// through Quartz, windows and trees through the Accessibility API. It knows
// nothing of agents or screenshots' sizes.
package macos

import (
	"context"
	"sync"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/permission"
	"github.com/deskrig/deskrig/internal/base/spawn"
	"github.com/deskrig/deskrig/internal/desktop/driver"
)

func hintCapture() string { return permission.Advice(permission.Screen) }
func hintTrust() string   { return permission.Advice(permission.Accessibility) }

// Driver is the login session's desktop.
type Driver struct {
	*system
	env spawn.Env
	// source makes our events, and everything is the system-wide AX element.
	source, everything ref

	// The system's own prompts are raised once each.
	promptCapture, promptTrust sync.Once

	// held is the mouse button that is down, and modifiers the flags of the keys.
	held      *driver.Button
	modifiers uint64

	// woken has the pids of the apps that have been asked to build their trees.
	woken sync.Map
}

// Open loads the frameworks.
func Open(env spawn.Env) (*Driver, error) {
	s, err := load()
	if err != nil {
		return nil, err
	}
	session := s.CGSessionCopyCurrentDictionary()
	if session == 0 {
		return nil, fault.New(fault.Unavailable,
			"Deskrig was started outside the desktop session, as over ssh. Run deskrig daemon stop, and start it from the desktop.")
	}
	s.release(session)
	d := &Driver{system: s, env: env, source: s.CGEventSourceCreate(hidSystemState), everything: s.AXUIElementCreateSystemWide()}
	if d.source != 0 {
		// By default the person's keys, Esc too, are dropped for a while after ours.
		s.CGEventSourceSetLocalEventsSuppressionInterval(d.source, 0)
	}
	s.AXUIElementSetMessagingTimeout(d.everything, 3) // this sets it for every element
	return d, nil
}

func errUntrusted() error {
	return fault.New(fault.PermissionDenied, "macOS has not granted the Accessibility permission. %s", hintTrust())
}

// trusted must be asked before input, which macOS would drop without a word.
func (d *Driver) trusted() error {
	if d.AXIsProcessTrusted() {
		return nil
	}
	d.promptTrust.Do(func() { d.CGRequestPostEventAccess() })
	return errUntrusted()
}

// attended fails where a capture would show the lock screen, and keys would go
// to its password field.
func (d *Driver) attended() error {
	defer d.pool()()
	if session := d.CGSessionCopyCurrentDictionary(); session != 0 {
		defer d.release(session)
		holds := func(key string) bool { return d.number(d.CFDictionaryGetValue(session, d.name(key))) != 0 }
		// CGSession.h lacks the second key, which is there only during a lock.
		if holds("kCGSSessionOnConsoleKey") && !holds("CGSSessionScreenIsLocked") {
			return nil
		}
	}
	return fault.New(fault.Unavailable,
		"The desktop is out of reach: it is locked, or another user has the screen. Unlock it and try again.")
}

// mayCapture must be asked before a capture, which would show only the wallpaper.
func (d *Driver) mayCapture() error {
	if d.CGPreflightScreenCaptureAccess() {
		return d.attended()
	}
	d.promptCapture.Do(func() { d.CGRequestScreenCaptureAccess() })
	return fault.New(fault.PermissionDenied, "macOS has not granted the Screen Recording permission. %s", hintCapture())
}

// CheckTrees returns why trees cannot be read, or nil. It does not prompt.
func (d *Driver) CheckTrees() error {
	if !d.AXIsProcessTrusted() {
		return errUntrusted()
	}
	return nil
}

// Name implements driver.Driver.
func (d *Driver) Name() string { return "macOS" }

// Permissions implements driver.Driver.
func (d *Driver) Permissions(context.Context) []driver.Permission {
	trusted := d.AXIsProcessTrusted()
	return []driver.Permission{
		driver.Check(driver.CanCapture, d.CGPreflightScreenCaptureAccess(), hintCapture()),
		driver.Check(driver.CanInput, trusted, hintTrust()),
		driver.Check(driver.CanWindows, trusted, hintTrust()),
		driver.Check(driver.CanSeeEsc, trusted, hintTrust()),
	}
}

// Alive implements driver.Driver.
func (d *Driver) Alive() bool { return true }

// Close implements driver.Driver. The source and the system-wide element stay,
// since a call may still be using them and the process is about to end.
func (d *Driver) Close() {}
