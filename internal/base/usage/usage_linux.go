package usage

import (
	"context"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// tick is USER_HZ, which is 100 on every architecture that Go supports.
	tick = time.Second / 100

	kernelThread = 0x00200000 // PF_KTHREAD
)

func list(_ context.Context, pids []int) ([]Process, error) {
	if pids == nil {
		entries, err := os.ReadDir("/proc")
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			if pid, err := strconv.Atoi(entry.Name()); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	var uptime unix.Timespec
	if err := unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime); err != nil {
		return nil, err
	}
	var found []Process
	for _, pid := range pids {
		data, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/stat")
		stat := string(data)
		open, shut := strings.IndexByte(stat, '('), strings.LastIndexByte(stat, ')')
		fields := strings.Fields(stat[shut+1:])
		// field counts from 1, as proc_pid_stat(5) does.
		field := func(n int) int64 {
			value, _ := strconv.ParseInt(fields[n-3], 10, 64)
			return value
		}
		if open < 0 || len(fields) < 22 || fields[0] == "Z" && field(20) <= 1 || field(9)&kernelThread != 0 {
			continue
		}
		found = append(found, Process{
			PID: pid, Parent: int(field(4)), Name: stat[open+1 : shut],
			CPU:    time.Duration(field(14)+field(15)) * tick,
			Age:    time.Duration(uptime.Nano()) - time.Duration(field(22))*tick,
			Memory: uint64(field(24)) * uint64(os.Getpagesize()),
		})
	}
	return found, nil
}
