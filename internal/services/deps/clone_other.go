//go:build !darwin

package deps

import "os"

func cloned(*os.File, *os.Root, string) bool { return false }
