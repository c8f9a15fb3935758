package tree

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/deskrig/deskrig/internal/base/spawn"
)

// Both children leave all that they can before Start goes on, as they would if
// this process were kept from running.
func TestTreeHasItsEarliestChildAndNoHelpersChild(t *testing.T) {
	leave := func(cmd *exec.Cmd) (child int) {
		out, _ := cmd.Output()
		if _, err := fmt.Sscan(string(out), &child); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { Send([]int{child}, Kill) })
		return child
	}
	const stay = ` sh -c 'echo $$; exec sleep 600 >&- 2>&-' &`
	var child, helpers int
	tree, _ := Start("early", func() (int, error) {
		helpers = leave(spawn.Env(os.Environ()).Command(t.Context(), "sh", "-c", "setsid"+stay))
		root := exec.Command("sh", "-c", "setsid env -i"+stay)
		root.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		child = leave(root)
		return root.Process.Pid, nil
	})
	if got := pids(tree.members()); !slices.Equal(got, []int{child}) {
		t.Errorf("the tree is %v; its child is %d and the helper's %d", got, child, helpers)
	}
	if tag := tagOf(os.Getpid()); tag != 0 {
		t.Errorf("this process kept the tag %d", tag)
	}
}

// A helper has no environment of its own until it has run exec.
func TestTreeHasNoHelperThatShowsNoEnvironment(t *testing.T) {
	helper := exec.Command("sh", "-c", "exec 3<&0; cat <&3 & echo forked; wait")
	helper.Env = []string{"PATH=" + os.Getenv("PATH")}
	input, _ := helper.StdinPipe()
	output, _ := helper.StdoutPipe()
	tree, err := Start("beside", func() (int, error) {
		root := exec.Command("true")
		root.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		if err := errors.Join(root.Run(), helper.Start()); err != nil {
			return 0, err
		}
		return root.Process.Pid, nil
	})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _, _ = input.Close(), helper.Wait() }()
	if _, err := fmt.Fscan(output, new(string)); err != nil {
		t.Fatal(err)
	}
	if got := pids(tree.members()); len(got) > 0 {
		t.Errorf("the tree is %v; the helper is %d", got, helper.Process.Pid)
	}
}

func TestOneShortWalkServesYoungTrees(t *testing.T) {
	young := func(pid int) *Tree { return &Tree{Root: Process{PID: pid}, created: time.Now().Add(time.Hour)} }
	for want, trees := range map[int][]*Tree{
		500: {young(510), young(500), young(600)},
		0:   {young(32_760), young(301)},
	} {
		if got := oldest(trees).Root.PID; got != want {
			t.Errorf("the walk starts at %d, not %d", got, want)
		}
	}
	if got := oldest([]*Tree{young(500), {Root: Process{PID: 501}}}); got.young() {
		t.Error("an old tree got a short walk")
	}
}
