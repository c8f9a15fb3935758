//go:build unix

package usage

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

func TestPSSeesThisProcess(t *testing.T) {
	got, err := listByPS(t.Context(), []int{os.Getpid()})
	if len(got) != 1 || got[0].Parent != os.Getppid() || got[0].Name != "usage.test" || got[0].Memory < 1<<20 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestPSKeepsAChineseName(t *testing.T) {
	program := filepath.Join(t.TempDir(), "企业微信")
	if err := os.Symlink("/bin/sleep", program); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), program, "600")
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	if got, err := listByPS(t.Context(), []int{cmd.Process.Pid}); len(got) != 1 || got[0].Name != "企业微信" {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestClock(t *testing.T) {
	for text, want := range map[string]time.Duration{"0:01.50": 1500 * time.Millisecond, "125:00.00": 125 * time.Minute, "2-03:00:04": 51*time.Hour + 4*time.Second} {
		if got := clock(text); got != want {
			t.Errorf("%s: got %v", text, got)
		}
	}
}

func FuzzClock(f *testing.F) {
	f.Add(uint32(90061), "1-x::")
	f.Fuzz(func(t *testing.T, seconds uint32, noise string) {
		clock(noise)
		seconds %= 1 << 26
		text := fmt.Sprintf("%d-%02d:%02d:%02d", seconds/86400, seconds/3600%24, seconds/60%60, seconds%60)
		if got := clock(text); got != time.Duration(seconds)*time.Second {
			t.Errorf("%s is %v", text, got)
		}
	})
}
