package cli

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/deskrig/deskrig/internal/tool"
)

const (
	imagePattern = "deskrig-image-*"

	// imageLife is short, since a screenshot may show anything.
	imageLife = 24 * time.Hour
)

// saveImages puts a reply's images into private files, since a shell has no
// other place for them. They are in the temp folder because an agent's own
// sandbox may write nowhere else.
func saveImages(reply *tool.Reply) error {
	if len(reply.Images) == 0 {
		return nil
	}
	removeOldImages()
	for _, image := range reply.Images {
		file, err := os.CreateTemp("", imagePattern+"."+strings.TrimPrefix(image.MIME, "image/"))
		if err != nil {
			return err
		}
		_, err = file.Write(image.Data)
		if err = errors.Join(err, file.Close()); err != nil {
			return err
		}
		reply.ImageFiles = append(reply.ImageFiles, file.Name())
	}
	return nil
}

func removeOldImages() {
	names, _ := fs.Glob(os.DirFS(os.TempDir()), imagePattern)
	for _, name := range names {
		path := filepath.Join(os.TempDir(), name)
		if info, err := os.Lstat(path); err == nil && time.Since(info.ModTime()) > imageLife {
			_ = os.Remove(path) // it may be another user's
		}
	}
}
