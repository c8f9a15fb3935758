//go:build linux

// Package page_test uses the workbench page as a person does, in a browser.
package page_test

import (
	"testing"

	"github.com/deskrig/deskrig/e2e/page/browser"
)

func TestMain(m *testing.M) {
	defer browser.Reuse()()
	m.Run()
}
