package nofollow

import (
	"errors"
	"io"
	"math"
	"runtime"
	"sync"

	"golang.org/x/sys/unix"
)

// This file reads a large ext4 folder on several processors. There the kernel
// hashes every name as it lists, which is most of dir_list's time. For 5,000
// files on two cores it saves a tenth of that time. The listing needs that and more
// to be twice as fast as its best peer.
//
// It rests on ext4 using a name's hash as its position in the folder (hash2pos in
// fs/ext4/dir.c), so that any number is a place to start reading.

// rangeCount returns how many ranges the rest of the folder is worth splitting
// into. Hashes are spread evenly, so how far the first batch got tells the size.
func (r *dirReader) rangeCount() int64 {
	const minBatchesPerRange, maxRanges = 4, 4
	const maxByteOffset = 1 << 40 // a folder without a hash index has offsets for positions
	if r.position <= maxByteOffset {
		return 1
	}
	batches := math.MaxInt64 / r.position
	count := min(batches/minBatchesPerRange, int64(runtime.GOMAXPROCS(0)), maxRanges)
	var disk unix.Statfs_t
	if count < 2 || unix.Fstatfs(r.fd, &disk) != nil || disk.Type != unix.EXT4_SUPER_MAGIC {
		return 1
	}
	return count
}

// readRanges reads the rest of the folder in count ranges of positions. Each ends
// with a whole batch, so some entries come twice.
func (r *dirReader) readRanges(count int64) error {
	start := r.position
	width := (math.MaxInt64 - start) / count
	others := make([]dirReader, count-1)
	errs := make([]error, count)
	var readers sync.WaitGroup
	for i := range count - 1 {
		from := start + width*(i+1)
		to := from + width
		if i == count-2 {
			to = math.MaxInt64
		}
		readers.Go(func() { errs[i+1] = others[i].readRange(r.fd, from, to) })
	}
	errs[0] = r.readUntil(start + width)
	readers.Wait()
	for _, other := range others {
		r.batches = append(r.batches, other.batches...)
	}
	return errors.Join(errs...)
}

// readRange opens the folder again, to have a position of its own.
func (r *dirReader) readRange(folder int, from, to int64) error {
	fd, err := retry(func() (int, error) { return unix.Openat(folder, ".", unix.O_RDONLY|unix.O_CLOEXEC, 0) })
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	if _, err := unix.Seek(fd, from, io.SeekStart); err != nil {
		return err
	}
	r.fd = fd
	return r.readUntil(to)
}
