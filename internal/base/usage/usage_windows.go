package usage

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

func list(_ context.Context, pids []int) ([]Process, error) {
	table, err := processTable()
	if err != nil {
		return nil, err
	}
	var now windows.Filetime
	windows.GetSystemTimeAsFileTime(&now)
	const tick = 100 * time.Nanosecond
	var found []Process
	for at := unsafe.Pointer(&table[0]); ; {
		row := (*windows.SYSTEM_PROCESS_INFORMATION)(at)
		// Number 0 is the idle process; one without threads has ended.
		if pid := int(row.UniqueProcessID); pid != 0 && row.NumberOfThreads > 0 && (pids == nil || slices.Contains(pids, pid)) {
			name := unsafe.Slice(row.ImageName.Buffer, row.ImageName.Length/2)
			found = append(found, Process{
				PID: pid, Parent: int(row.InheritedFromUniqueProcessID),
				Name:   strings.TrimSuffix(windows.UTF16ToString(name), ".exe"),
				CPU:    time.Duration(row.UserTime+row.KernelTime) * tick,
				Age:    time.Duration(int64(now.HighDateTime)<<32+int64(now.LowDateTime)-row.CreateTime) * tick,
				Memory: uint64(row.WorkingSetSize),
			})
		}
		if row.NextEntryOffset == 0 {
			return found, nil
		}
		at = unsafe.Add(at, row.NextEntryOffset)
	}
}

// processTable is made of words, since the rows need that alignment.
func processTable() ([]uint64, error) {
	for size := uint32(512 << 10); ; size += 64 << 10 {
		table := make([]uint64, size/8)
		err := windows.NtQuerySystemInformation(windows.SystemProcessInformation, unsafe.Pointer(&table[0]), size/8*8, &size)
		if !errors.Is(err, windows.STATUS_INFO_LENGTH_MISMATCH) {
			return table, err
		}
	}
}
