package logscan

import (
	"context"
	"errors"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"

	"github.com/deskrig/deskrig/internal/base/fault"
)

const maxUnpacked = 2 << 30

// Open is File for a log that may be gzipped, as rotated ones are. gzip can only be read
// from its start, so it is unpacked into a temporary file, which release removes.
func Open(ctx context.Context, file *os.File) (log *Log, release func(), err error) {
	var magic [2]byte
	if _, err := file.ReadAt(magic[:], 0); err != nil || magic != [2]byte{0x1f, 0x8b} {
		log, err = File(file)
		return log, func() {}, err
	}
	temp, err := os.CreateTemp("", "deskrig-log-")
	if err != nil {
		return nil, func() {}, err
	}
	// Where an open file can be removed, no other process can then read it, nor a crash leave it.
	_ = os.Remove(temp.Name())
	release = func() {
		temp.Close()
		_ = os.Remove(temp.Name())
	}
	if err := unpack(ctx, temp, file); err != nil {
		return nil, release, err
	}
	log, err = File(temp)
	if fault.Is(err, fault.InvalidArgument) {
		err = fault.New(fault.InvalidArgument, "%s does not hold text. Name a log.", file.Name())
	}
	return log, release, err
}

func unpack(ctx context.Context, to, from *os.File) error {
	const piece = 4 << 20
	packed, err := gzip.NewReader(from)
	for size := int64(0); err == nil; {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		var copied int64
		copied, err = io.CopyN(to, packed, piece)
		size += copied
		if size > maxUnpacked {
			return fault.New(fault.TooLarge, "%s holds over 2 GiB. Search it with zgrep.", from.Name())
		}
	}
	switch _, isDisk := errors.AsType[*os.PathError](err); {
	case errors.Is(err, io.EOF):
		return nil
	case isDisk:
		return err
	}
	return fault.New(fault.InvalidArgument, "%s is damaged, or still being written (%w). Try again, or check it with gzip -t.",
		from.Name(), err)
}
