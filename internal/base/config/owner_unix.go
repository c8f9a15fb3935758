//go:build unix

package config

import (
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// checkOwner keeps root out of a user's folder, as under sudo -E or su -m: the files that
// root made there would lock that user out. A container often mounts a folder whose owner
// has no account in it, and there nobody is locked out.
func (h Home) checkOwner() error {
	if os.Geteuid() != 0 {
		return nil
	}
	dir := string(h)
	info, err := os.Stat(dir)
	for err != nil && dir != filepath.Dir(dir) {
		dir = filepath.Dir(dir)
		info, err = os.Stat(dir)
	}
	if err != nil {
		return err
	}
	owner := strconv.Itoa(int(info.Sys().(*syscall.Stat_t).Uid))
	if owner == "0" {
		return nil
	}
	name := "user " + owner
	if account, err := user.LookupId(owner); err == nil {
		name = account.Username
	} else if os.Getenv("SUDO_UID") != owner {
		return nil
	}
	return fault.New(fault.PermissionDenied,
		"Deskrig runs as root, but %s belongs to %s, whom root's files would lock out. "+
			"Run it without sudo, or give root a folder of its own with sudo -H or DESKRIG_HOME.", dir, name)
}
