package site

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestAnAvatarMayHave256MiB(t *testing.T) {
	file := filepath.Join(t.TempDir(), "me.vrm")
	for size, allowed := range map[int64]bool{256 << 20: true, 256<<20 + 1: false} {
		if err := errors.Join(os.WriteFile(file, nil, 0o600), os.Truncate(file, size)); err != nil {
			t.Fatal(err)
		}
		if err := CheckAvatar(file); (err == nil) != allowed {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}
