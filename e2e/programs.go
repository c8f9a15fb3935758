package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

var builds sync.Map

// Binary returns deskrig, built from this checkout.
func Binary(t testing.TB) string {
	t.Helper()
	return Build(t, "deskrig")
}

// Build returns a program under cmd/, built once into the folder that holds
// the others. A test under the race detector gets a deskrig that is too.
func Build(t testing.TB, name string, flags ...string) string {
	t.Helper()
	once, _ := builds.LoadOrStore(name, sync.OnceValues(func() (string, error) { return build(name, flags) }))
	path, err := once.(func() (string, error))()
	Must(t, err)
	return path
}

func build(name string, flags []string) (string, error) {
	dir, cgo := filepath.Join(Checkout(), ".build", "test"), "CGO_ENABLED=0"
	if Race() {
		dir += "-race"
	}
	if Race() && name == "deskrig" {
		flags, cgo = append(flags, "-race"), "CGO_ENABLED=1"
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	// Test packages run side by side; all but the first find it up to date.
	lock := flock.New(filepath.Join(dir, name+".lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	path := filepath.Join(dir, name)
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	// go build touches a file that is up to date, and a front would then take
	// a running daemon for an older one. So the tests run a copy.
	built := path + ".built"
	cmd := exec.Command("go", slices.Concat([]string{"build", "-buildvcs=false", "-ldflags=-w", "-o", built}, flags, []string{"./cmd/" + name})...)
	cmd.Dir, cmd.Env = Checkout(), append(os.Environ(), cgo)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", name, err, out)
	}
	fresh, err := os.ReadFile(built)
	if current, _ := os.ReadFile(path); err != nil || slices.Equal(current, fresh) {
		return path, err
	}
	defer holdForks()()
	_ = os.Remove(path)
	return path, os.WriteFile(path, fresh, 0o755)
}

// Race reports whether the test runs under the race detector.
func Race() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// startDir is read before any test can change folder. The source's own path
// would not do: -trimpath removes it.
var startDir, _ = os.Getwd()

// Checkout returns the root of the source tree.
func Checkout() string {
	dir := startDir
	for dir != filepath.Dir(dir) {
		_, err := os.Stat(filepath.Join(dir, "e2e", "programs.go"))
		if err == nil {
			break
		}
		dir = filepath.Dir(dir)
	}
	return dir
}

// Tools returns a path below the folder where .ci/setup installs things.
func Tools(parts ...string) string {
	dir := os.Getenv("DESKRIG_TEST_TOOLS")
	if dir == "" {
		home, _ := os.UserHomeDir()
		dir = filepath.Join(home, ".cache", "deskrig-test")
	}
	return filepath.Join(dir, filepath.Join(parts...))
}

// Need returns the path of a program, or checks that an absolute path exists.
// If it is missing the test is skipped, except in CI, where it fails.
func Need(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if filepath.IsAbs(name) {
		path = name
		_, err = os.Stat(name)
	}
	switch {
	case err == nil:
	case os.Getenv("CI") == "true":
		t.Fatalf("%s is missing; .ci/install should provide it", name)
	default:
		t.Skipf("%s is missing; .ci/install provides it", name)
	}
	return path
}
