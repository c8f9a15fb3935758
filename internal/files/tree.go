package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/deskrig/deskrig/internal/base/nofollow"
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

func removeTree(root string) error {
	return visitor{
		enter: func(path string, info fs.FileInfo) error {
			if !info.IsDir() {
				return nofollow.Remove(path)
			}
			if info.Mode().Perm()&0o700 != 0o700 {
				return changeMode(path, 0o700)
			}
			return nil
		},
		leave: func(path string, _ fs.FileInfo, _ error) error { return nofollow.RemoveDir(path) },
	}.walk(context.Background(), root)
}
