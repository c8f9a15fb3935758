package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// A kernel enforces only the rights that it is asked to, so a new one stands in
// for each older one.
func TestEveryLandlockVersionKeepsAFileWhole(t *testing.T) {
	if _, err := exec.LookPath("python3"); Check() != nil || err != nil && os.Getenv("CI") == "" {
		t.Skip(Check(), err)
	}
	newest, _ := ll.LandlockGetABIVersion()
	for _, abi := range []int{1, min(2, newest), newest} {
		inside, kept := t.TempDir(), filepath.Join(t.TempDir(), "kept")
		if err := os.WriteFile(kept, []byte("kept"), 0o600); err != nil {
			t.Fatal(err)
		}
		words, _ := wrapFor(abi, Rules{Writable: []string{inside}, Temp: inside, Hidden: t.TempDir()}, []string{"python3", "-c", `
import ctypes, os, shutil, sys
kept = sys.argv[1]
def openat2():
    if ctypes.CDLL(None).syscall(437, -100, kept.encode(), (ctypes.c_uint64 * 3)(os.O_TRUNC), ctypes.c_size_t(24)) < 0:
        raise OSError
for i, attempt in enumerate([
    lambda: open(kept, "w"), lambda: os.truncate(kept, 0), lambda: os.open(kept, os.O_TRUNC), lambda: os.open(kept, os.O_TRUNC | 3),
    openat2, lambda: os.remove(kept), lambda: os.rename(kept, "moved"), lambda: os.link(kept, "linked"),
]):
    try:
        attempt()
        print("attempt", i, "worked")
    except OSError:
        pass
for text in "first", "second":
    with open("own", "w") as own:
        own.write(text)
        own.truncate(3)
os.mkdir("folder")
print(open(shutil.move("own", "folder")).read(), open(kept).read())`, kept})
		cmd := exec.Command(words[0], words[1:]...)
		cmd.Dir = inside
		if out, err := cmd.CombinedOutput(); string(out) != "sec kept\n" {
			t.Errorf("version %d: %s%v", abi, out, err)
		}
	}
}
