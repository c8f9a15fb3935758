package tree

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

// candidatePIDs lists processes. Those of a young tree are among the few numbers
// handed out since its root's, which spares a short command a walk of /proc.
func (t *Tree) candidatePIDs() []int {
	var numbers []int
	if t.young() {
		if last := lastPID(); last >= t.Root.PID && last-t.Root.PID < maxSpan {
			for pid := t.Root.PID; pid <= last; pid++ {
				// Threads share the numbers; only a process is its own thread group.
				if unix.Tgkill(pid, pid, 0) != unix.ESRCH {
					numbers = append(numbers, pid)
				}
			}
			return numbers
		}
	}
	proc, err := os.Open("/proc")
	if err != nil {
		return []int{t.Root.PID}
	}
	defer proc.Close()
	names, _ := proc.Readdirnames(0)
	for _, name := range names {
		if name[0] <= '9' {
			pid, _ := strconv.Atoi(name)
			numbers = append(numbers, pid)
		}
	}
	return numbers
}

// seenBefore reports whether a process is sure to be older than a time, at a
// fifth of the cost of inspect. Its folder is dated when it is first listed.
func seenBefore(pid int, when time.Time) bool {
	var info unix.Stat_t
	return unix.Stat("/proc/"+strconv.Itoa(pid), &info) == nil && info.Ctim.Nano() < when.Add(-time.Second).UnixNano() && !when.IsZero()
}

// loadAverage stays open, since every command reads it, and opening it costs twice as much.
var loadAverage, _ = unix.Open("/proc/loadavg", unix.O_RDONLY|unix.O_CLOEXEC, 0)

func lastPID() int {
	var buffer [128]byte
	n, _ := unix.Pread(loadAverage, buffer[:], 0)
	load := bytes.TrimSpace(buffer[:max(n, 0)])
	last, _ := strconv.Atoi(string(load[bytes.LastIndexByte(load, ' ')+1:]))
	return last
}

// Now returns this moment, as the last process to have started by it. Start
// times count hundredths of a second, so within one the number decides.
func Now() Process {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now)
	return Process{PID: lastPID(), Start: uint64(now.Nano() / 1e7)}
}

// Runs reports whether any thread of the process is using, or waiting for, a
// processor or disk. The first thread of a runtime such as .NET mostly sleeps.
func Runs(pid int) bool {
	threads, _ := os.ReadDir(procFile(pid, "task"))
	for _, thread := range threads {
		stat, _ := ReadProc(procFile(pid, "task/"+thread.Name()+"/stat"))
		if state := stat[bytes.LastIndexByte(stat, ')')+1:]; bytes.HasPrefix(state, []byte(" R")) || bytes.HasPrefix(state, []byte(" D")) {
			return true
		}
	}
	return false
}

// inspect reads /proc/PID/stat, whose fields proc_pid_stat(5) lists.
func inspect(pid int) (status, bool) {
	data, _ := ReadProc(procFile(pid, "stat"))
	stat := string(data)
	from, to := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
	fields := strings.Fields(stat[to+1:])
	if from < 0 || len(fields) < 20 {
		return status{}, false
	}
	info := status{Process: Process{PID: pid}, name: stat[from+1 : to]}
	// A process whose first thread has ended shows as a zombie while the others run.
	info.dead = (fields[0] == "Z" || fields[0] == "X") && (fields[17] == "1" || fields[17] == "0")
	info.parent, _ = strconv.Atoi(fields[1])
	info.session, _ = strconv.Atoi(fields[3])
	info.foreground, _ = strconv.Atoi(fields[5])
	info.Start, _ = strconv.ParseUint(fields[19], 10, 64)
	return info, true
}

func environment(pid int) []byte {
	data, _ := os.ReadFile(procFile(pid, "environ"))
	return data
}

// Words returns the words that a process was last started with.
func Words(pid int) []string {
	data, _ := ReadProc(procFile(pid, "cmdline"))
	return strings.FieldsFunc(string(data), func(r rune) bool { return r == 0 })
}

// Image returns a value that changes when a process runs exec. Address space
// randomisation sees to that even for the same program.
func Image(pid int) string {
	vector, _ := ReadProc(procFile(pid, "auxv"))
	return string(vector) + strings.Join(Words(pid), " ")
}

// Dir returns the real folder that a process works in, or "".
func Dir(pid int) string {
	dir, _ := os.Readlink(procFile(pid, "cwd"))
	return dir
}

// Boot names this run of the machine, since start times count from its start.
func Boot() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return string(bytes.TrimSpace(id))
}

func procFile(pid int, name string) string { return "/proc/" + strconv.Itoa(pid) + "/" + name }

// ReadProc reads a process's file in /proc. One that is short, and so comes in one read,
// takes three system calls where os.ReadFile takes ten.
func ReadProc(path string) ([]byte, error) {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	defer unix.Close(fd)
	buffer := make([]byte, 1024)
	n, err := unix.Read(fd, buffer)
	if n == len(buffer) {
		return os.ReadFile(path)
	}
	return buffer[:max(n, 0)], err
}

// SeesSameFiles is false for a process in a container, where a path names another file.
func SeesSameFiles(pid int) bool {
	for _, name := range []string{"ns/mnt", "root"} {
		own, missing := os.Stat(procFile(os.Getpid(), name))
		other, _ := os.Stat(procFile(pid, name))
		if missing == nil && !os.SameFile(own, other) {
			return false
		}
	}
	return true
}
