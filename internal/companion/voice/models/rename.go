package models

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"syscall"
	"time"
)

// scanTimeout is how long a virus scanner may keep new files open. npm's
// graceful-fs waits as long, for the same reason.
const scanTimeout = time.Minute

// renameFresh renames a folder whose files were just written. Windows refuses that
// while any of them is open, and a virus scanner opens each new DLL.
func renameFresh(ctx context.Context, from, to string) error {
	if runtime.GOOS != "windows" {
		return os.Rename(from, to)
	}
	return retryWhileOpen(ctx, func() error { return os.Rename(from, to) })
}

func retryWhileOpen(ctx context.Context, try func() error) error {
	const sharingViolation = syscall.Errno(32)
	ctx, cancel := context.WithTimeout(ctx, scanTimeout)
	defer cancel()
	for {
		err := try()
		if !errors.Is(err, fs.ErrPermission) && !errors.Is(err, sharingViolation) {
			return err
		}
		select {
		case <-time.After(100 * time.Millisecond):
		case <-ctx.Done():
			return err
		}
	}
}
