package files

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/deskrig/deskrig/internal/base/nofollow"
	"github.com/deskrig/deskrig/internal/history"
)

// A visitor sees each entry of a tree, in the order of names. It may return
// fs.SkipDir from enter. It follows no link.
type visitor struct {
	enter func(path string, info fs.FileInfo) error

	// leave, if set, comes after a folder's entries, with any error in listing them.
	leave func(path string, info fs.FileInfo, listing error) error
}

func (v visitor) walk(ctx context.Context, path string) error {
	info, err := nofollow.Stat(path)
	if err != nil {
		return err
	}
	return v.visit(ctx, path, info)
}

func (v visitor) visit(ctx context.Context, path string, info fs.FileInfo) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := v.enter(path, info); errors.Is(err, fs.SkipDir) {
		return nil
	} else if err != nil || !info.IsDir() {
		return err
	}
	entries, listing := nofollow.ReadDir(path)
	for _, entry := range entries {
		child := filepath.Join(path, entry.Name)
		info, err := os.Lstat(child)
		if err == nil {
			if err := v.visit(ctx, child, info); err != nil {
				return err
			}
		} else if !absent(err) {
			listing = err
		}
	}
	if v.leave != nil {
		return v.leave(path, info, listing)
	}
	return listing
}

// SizeOf returns the bytes in a file, or in all the files below a folder.
func SizeOf(ctx context.Context, path string) (size int64, err error) {
	err = visitor{enter: func(_ string, info fs.FileInfo) error {
		if !info.IsDir() {
			size += info.Size()
		}
		return nil
	}}.walk(ctx, path)
	return size, err
}

// Find returns the outermost paths below root that wanted accepts.
func Find(ctx context.Context, root string, wanted func(string) bool) (found []string, err error) {
	info, err := nofollow.Stat(root)
	if err != nil || !info.IsDir() {
		return nil, err
	}
	for folders := []string{root}; len(folders) > 0 && ctx.Err() == nil; folders = folders[1:] {
		// A folder that cannot be listed must not hide those after it.
		entries, _ := nofollow.ReadDir(folders[0])
		for _, entry := range entries {
			if path := filepath.Join(folders[0], entry.Name); wanted(path) {
				found = append(found, path)
			} else if entry.Type.IsDir() {
				folders = append(folders, path)
			}
		}
	}
	return found, ctx.Err()
}

// digest identifies what is at a path by content, not by time, so that it is
// the same again after a later change has been undone. Only a very large file
// goes by its size and time.
func digest(ctx context.Context, root string) (uint64, error) {
	sum, buffer := xxhash.New(), make([]byte, 64<<10)
	err := visitor{enter: func(path string, info fs.FileInfo) error {
		if path != root || !info.Mode().IsRegular() {
			target, _ := os.Readlink(path)
			_, _ = sum.WriteString(path[len(root):] + "\x00" + Kind(info.Mode()) + target + "\x00")
		}
		switch {
		case !info.Mode().IsRegular():
			return nil
		case info.Size() > MaxEditable:
			return binary.Write(sum, binary.LittleEndian, [2]int64{info.Size(), info.ModTime().UnixNano()})
		}
		file, err := nofollow.Reader(path)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.CopyBuffer(sum, file, buffer)
		return err
	}}.walk(ctx, root)
	return sum.Sum64(), err
}

func removeTree(root string) error {
	return visitor{
		enter: func(path string, info fs.FileInfo) error {
			if !info.IsDir() {
				return nofollow.Remove(path)
			}
			if info.Mode().Perm()&0o700 != 0o700 {
				return setMode(path, 0o700, -1, -1)
			}
			return nil
		},
		leave: func(path string, _ fs.FileInfo, _ error) error { return nofollow.RemoveDir(path) },
	}.walk(context.Background(), root)
}

// setMode also sets the owner, if we may.
func setMode(path string, mode fs.FileMode, uid, gid int) error {
	file, err := nofollow.Open(path, os.O_RDONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	_ = file.Chown(uid, gid)
	_ = file.Chmod(mode)
	return nil
}

// A shelf is the folder that holds what a change set aside, by step.
type shelf string

func (s shelf) place(step int) string { return filepath.Join(string(s), strconv.Itoa(step)) }

func (e *Editor) openShelf(c *history.Change) (shelf, error) {
	dir, err := e.history.Shelf(c)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	return shelf(dir), err
}
