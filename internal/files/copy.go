package files

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/nofollow"
)

// fidelity is how like the original a copy is.
type fidelity int

const (
	// plain has the content and modes.
	plain fidelity = iota
	// durable adds owners, attributes and times, as far as we may give them, and
	// is on the disk before the original goes, at a wait for each file.
	durable
)

// copyBeside copies a tree to a temporary name beside to.
func copyBeside(ctx context.Context, from, to string, how fidelity) (temp string, err error) {
	temp = tempFor(to)
	_ = removeTree(temp)
	finish := func(source *os.File, info fs.FileInfo, made *os.File) error {
		mode := info.Mode().Perm()
		if how == durable {
			if copyAttributes(source, info, made) == nil {
				mode = info.Mode()
			}
			_ = os.Chtimes(made.Name(), info.ModTime(), info.ModTime())
		}
		// Some file systems have no modes.
		_ = made.Chmod(mode)
		if how == durable && !info.IsDir() {
			return made.Sync()
		}
		return nil
	}
	pair := func(path string, info fs.FileInfo, flag int) error {
		source, err := nofollow.Open(path, os.O_RDONLY, 0)
		if err != nil {
			return err
		}
		defer source.Close()
		made, err := nofollow.Open(temp+path[len(from):], flag, 0o600)
		if err != nil {
			return err
		}
		if !info.IsDir() {
			err = copyContent(ctx, made, source)
		}
		if err == nil {
			err = finish(source, info, made)
		}
		return errors.Join(err, made.Close())
	}
	err = visitor{
		enter: func(path string, info fs.FileInfo) error {
			if info.IsDir() {
				return nofollow.Mkdir(temp+path[len(from):], 0o700)
			}
			if target, err := os.Readlink(path); err == nil {
				return nofollow.Symlink(target, temp+path[len(from):])
			}
			if err := wantRegular(path, info); err != nil {
				return err
			}
			return pair(path, info, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
		},
		leave: func(path string, info fs.FileInfo, listing error) error {
			if listing != nil {
				return listing
			}
			return pair(path, info, os.O_RDONLY)
		},
	}.walk(ctx, from)
	if err != nil {
		_ = removeTree(temp)
	}
	return temp, err
}

func copyContent(ctx context.Context, to, from *os.File) error {
	for ctx.Err() == nil {
		if _, err := io.CopyN(to, from, 64<<20); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// relocate moves an entry to a free path, on the same disk or another.
func relocate(ctx context.Context, from, to string) error {
	err := nofollow.Rename(from, to, false)
	if !nofollow.CrossesDevices(err) {
		return err
	}
	before, err := treeStamp(ctx, from)
	if err != nil {
		return err
	}
	temp, err := copyBeside(ctx, from, to, durable)
	if err != nil {
		return err
	}
	if after, _ := treeStamp(ctx, from); after != before {
		err = fault.New(fault.Conflict, "%s changed while it was copied to the other disk, so it stays. Call again.", from)
	} else {
		err = nofollow.Rename(temp, to, false)
	}
	if err != nil {
		_ = removeTree(temp)
		return err
	}
	// In one step first, so that a failure leaves the whole in just one place.
	copied := tempFor(from) + ".copied"
	_ = removeTree(copied)
	if err := nofollow.Rename(from, copied, false); err != nil {
		_ = removeTree(to)
		return err
	}
	_ = removeTree(copied)
	return nil
}

func treeStamp(ctx context.Context, root string) (sum uint64, err error) {
	err = visitor{enter: func(_ string, info fs.FileInfo) error {
		sum = sum*31 + stamp(info, true)
		return nil
	}}.walk(ctx, root)
	return sum, err
}
