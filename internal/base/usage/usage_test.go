package usage

import (
	"os"
	"slices"
	"testing"
	"time"
)

func TestSeesThisProcess(t *testing.T) {
	all, err := All(t.Context())
	i := slices.IndexFunc(all, func(p Process) bool { return p.PID == os.Getpid() })
	if i < 0 {
		t.Fatalf("not among %d processes: %v", len(all), err)
	}
	if me := all[i]; me.Parent != os.Getppid() || me.Name != "usage.test" || me.Memory < 1<<20 || me.Age < 0 || me.Age > time.Hour {
		t.Errorf("got %+v", me)
	}
}

func TestBelowLeavesOutAChildOlderThanItsParent(t *testing.T) {
	all := []Process{{PID: 3, Parent: 2, Age: 1}, {PID: 1, Age: 5}, {PID: 2, Parent: 1, Age: 5}, {PID: 4, Parent: 1, Age: 9}, {PID: 5}}
	if got := Below(all, map[int]bool{1: true}); !slices.Equal(got, []Process{all[1], all[2], all[0]}) {
		t.Errorf("got %v", got)
	}
}
