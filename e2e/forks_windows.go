package e2e

import "testing"

func holdForks() (release func()) { return func() {} }

// freeze is never needed, since Windows has no keeper.
func freeze(testing.TB, int) {}
