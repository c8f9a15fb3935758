package deps

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"syscall"

	"github.com/deskrig/deskrig/internal/base/realpath"
)

// copier copies from one checkout to the same place in another. It follows no link, so it
// reads and writes nothing outside the two. No file is shared by a hard link: a change
// to one checkout's would show in the other.
type copier struct {
	ctx      context.Context
	from, to string

	// spare holds a token for each goroutine at work besides the first.
	spare chan struct{}
	work  sync.WaitGroup

	mu  sync.Mutex
	err error
}

// CopyFiles copies files and links by their paths below from, and returns those that to lacked.
func CopyFiles(ctx context.Context, from, to string, names []string) (copied []string, err error) {
	c := &copier{ctx: ctx, from: from, to: to}
	for _, name := range names {
		err := c.inFolder(filepath.Dir(name), func(source, target *os.Root) error {
			info, err := source.Lstat(filepath.Base(name))
			if err != nil {
				return err
			}
			return c.entry(source, target, filepath.Dir(name), fs.FileInfoToDirEntry(info))
		})
		switch {
		case err == nil:
			copied = append(copied, name)
		case !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, errSpecial):
			return copied, err
		}
	}
	return copied, ctx.Err()
}

var errSpecial = errors.New("it is no file, folder or link")

// copyFolders copies folders with all that is in them, on every core.
func copyFolders(ctx context.Context, from, to string, folders []string) error {
	c := &copier{ctx: ctx, from: from, to: to, spare: make(chan struct{}, 2*runtime.GOMAXPROCS(0))}
	for _, folder := range folders {
		c.folder(folder)
	}
	c.work.Wait()
	return cmp.Or(c.err, ctx.Err())
}

// caches hold what belongs to one checkout, and are made again.
var caches = []string{".cache", ".vite", ".vite-temp", ".tmp"}

func (c *copier) folder(dir string) {
	err := c.inFolder(dir, func(source, target *os.Root) error {
		entries, err := fs.ReadDir(source.FS(), ".")
		for _, entry := range entries {
			inner := filepath.Join(dir, entry.Name())
			switch {
			case err != nil || c.ctx.Err() != nil:
				return err
			case !entry.IsDir():
				err = c.entry(source, target, dir, entry)
			case filepath.Base(dir) == "node_modules" && slices.Contains(caches, entry.Name()):
			default:
				select {
				case c.spare <- struct{}{}:
					c.work.Go(func() {
						c.folder(inner)
						<-c.spare
					})
				default:
					c.folder(inner)
				}
			}
		}
		return err
	})
	c.mu.Lock()
	defer c.mu.Unlock()
	c.err = cmp.Or(c.err, err)
}

// inFolder opens a folder in both checkouts, and makes the second if need be.
func (c *copier) inFolder(dir string, work func(source, target *os.Root) error) error {
	source, err := openBelow(c.from, dir, false)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := openBelow(c.to, dir, true)
	if err != nil {
		return err
	}
	defer target.Close()
	return work(source, target)
}

func openBelow(top, dir string, create bool) (*os.Root, error) {
	root, err := os.OpenRoot(top)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if create {
		if err := root.MkdirAll(dir, 0o777); err != nil {
			return nil, err
		}
	}
	return root.OpenRoot(dir)
}

func (c *copier) entry(source, target *os.Root, dir string, entry fs.DirEntry) error {
	switch entry.Type() {
	case 0:
		return copyFile(source, target, entry.Name())
	case fs.ModeSymlink:
		destination, err := source.Readlink(entry.Name())
		if err != nil {
			return err
		}
		return target.Symlink(c.redirect(dir, destination), entry.Name())
	}
	return errSpecial
}

// redirect makes a link lead to the new checkout's own file, or to the same one outside.
func (c *copier) redirect(dir, destination string) string {
	absolute := destination
	if !filepath.IsAbs(destination) {
		absolute = filepath.Join(c.from, dir, destination)
	}
	if !realpath.Within(c.from, absolute) {
		return absolute
	}
	relative, _ := filepath.Rel(filepath.Join(c.from, dir), absolute)
	return relative
}

// copyFile shares the blocks where the file system can: on Linux, io.Copy asks it to.
func copyFile(source, target *os.Root, name string) error {
	in, err := source.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer in.Close()
	info, err := in.Stat()
	if err != nil || cloned(in, target, name) {
		return err
	}
	out, err := target.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = io.CopyN(out, in, info.Size())
	return cmp.Or(err, out.Close())
}
