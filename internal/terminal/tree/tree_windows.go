package tree

import (
	"path/filepath"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

const (
	stillActive = 259
	maxMembers  = 4096
)

// Adopt puts a suspended process in a job object, which no child can leave and
// which ends them all if this process dies.
func Adopt(name string, pid int) *Tree {
	root, _ := inspect(pid)
	t := &Tree{Name: name, Root: Process{PID: pid, Start: root.Start}, created: time.Now()}
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, uint32(pid))
	if err != nil {
		return t
	}
	defer windows.CloseHandle(process)
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return t
	}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	_, _ = windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
	if windows.AssignProcessToJobObject(job, process) != nil {
		_ = windows.CloseHandle(job)
		return t
	}
	t.job = uintptr(job)
	return t
}

// Release frees what the system holds for the tree. Call it once.
func (t *Tree) Release() {
	if t.job != 0 {
		_ = windows.CloseHandle(windows.Handle(t.job))
	}
}

// Group returns every process, since a console has no groups.
func (t *Tree) Group(int) []int { return pids(t.members()) }

// Now returns this moment, as the last process to have started by it.
func Now() Process { return Process{Start: uint64(time.Now().UnixNano())} }

func (t *Tree) members() []status {
	var found []status
	for _, pid := range t.candidatePIDs() {
		// A program on pipes has a hidden console, whose host outlives it for a startedAt.
		if info, ok := inspect(int(pid)); ok && !info.dead && info.name != "conhost" {
			found = append(found, info)
		}
	}
	return found
}

// PIDsOf returns the numbers of each tree's live processes.
func PIDsOf(trees []*Tree) (lists [][]int) {
	for _, t := range trees {
		lists = append(lists, pids(t.members()))
	}
	return lists
}

func (t *Tree) candidatePIDs() []uintptr {
	// JOBOBJECT_BASIC_PROCESS_ID_LIST
	list := new(struct {
		assigned, listed uint32
		pids             [maxMembers]uintptr
	})
	if t.job != 0 {
		err := windows.QueryInformationJobObject(windows.Handle(t.job), windows.JobObjectBasicProcessIdList,
			uintptr(unsafe.Pointer(list)), uint32(unsafe.Sizeof(*list)), nil)
		if err == nil {
			return list.pids[:list.listed]
		}
	}
	if t.Root.Alive() {
		return []uintptr{uintptr(t.Root.PID)}
	}
	return nil
}

func (t *Tree) contains(l Lineage) bool {
	for _, pid := range t.candidatePIDs() {
		if int(pid) == l.ancestors[0].PID {
			return true
		}
	}
	return false
}

func inspect(pid int) (status, bool) {
	process, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return status{}, false
	}
	defer windows.CloseHandle(process)
	var created, exited, kernel, user windows.Filetime
	var code uint32
	if windows.GetProcessTimes(process, &created, &exited, &kernel, &user) != nil || windows.GetExitCodeProcess(process, &code) != nil {
		return status{}, false
	}
	info := status{Process: Process{PID: pid, Start: uint64(created.Nanoseconds())}, dead: code != stillActive}
	var basic windows.PROCESS_BASIC_INFORMATION
	err = windows.NtQueryInformationProcess(process, windows.ProcessBasicInformation,
		unsafe.Pointer(&basic), uint32(unsafe.Sizeof(basic)), nil)
	if err == nil {
		info.parent = int(basic.InheritedFromUniqueProcessId)
	}
	var path [4 * windows.MAX_PATH]uint16
	size := uint32(len(path))
	if windows.QueryFullProcessImageName(process, 0, &path[0], &size) == nil {
		info.name = strings.TrimSuffix(strings.ToLower(filepath.Base(windows.UTF16ToString(path[:size]))), ".exe")
	}
	return info, true
}

// Send ends processes if Kill is among the signals.
func Send(pids []int, signals ...Signal) {
	for _, signal := range signals {
		if signal != Kill {
			continue
		}
		for _, pid := range pids {
			if process, err := windows.OpenProcess(windows.PROCESS_TERMINATE, false, uint32(pid)); err == nil {
				_ = windows.TerminateProcess(process, 1)
				_ = windows.CloseHandle(process)
			}
		}
	}
}

// Runs takes every process to be at work, so a slow start gets its full time.
func Runs(int) bool { return true }

// The job object is all the evidence that is needed here.
func tagOf(int) uint64      { return 0 }
func variableOf(int) string { return "" }

// Words is unknown here; it serves to notice exec, which Windows lacks.
func Words(int) []string { return nil }

// Image is empty, for the same reason.
func Image(int) string { return "" }

// Dir is unknown here, so a shell's own word for its folder counts.
func Dir(int) string { return "" }

// Boot is empty here, because start times are wall-clock times.
func Boot() string { return "" }

// Orphans returns nothing: a tree's job object ends with its owner.
func Orphans(string) []*Tree { return nil }

// All is empty: without their words, other processes tell nothing here.
func All() []int { return nil }

// Environ is not known here.
func Environ(int) []string { return nil }

// SeesSameFiles is true, since this system's processes share their paths.
func SeesSameFiles(int) bool { return true }
