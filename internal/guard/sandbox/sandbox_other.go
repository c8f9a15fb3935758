//go:build !linux && !darwin

package sandbox

import "runtime"

// Check returns why the sandbox cannot be enforced here.
func Check() error { return unenforceable("there is none for " + runtime.GOOS) }

// Holds is always false, since nothing is confined here.
func Holds(int) bool { return false }

func wrap(Rules, []string) ([]string, error) { return nil, Check() }
