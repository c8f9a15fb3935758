package machine

import (
	"bufio"
	"cmp"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

func release() string {
	var name unix.Utsname
	_ = unix.Uname(&name)
	distribution := strings.Trim(field("/etc/os-release", "PRETTY_NAME", "="), `"'`)
	return cmp.Or(distribution, "Linux") + ", kernel " + unix.ByteSliceToString(name.Release[:])
}

// blockSize is not Bsize, the best size for a transfer, which in a folder shared
// with a virtual machine can be 256 times as much.
func blockSize(fs *unix.Statfs_t) uint64 { return uint64(fs.Frsize) }

func cpuModel() string { return field("/proc/cpuinfo", "model name", ":") }

// field returns the first value of a key in a file of keys and values.
func field(path, key, separator string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	for lines := bufio.NewScanner(file); lines.Scan(); {
		if name, value, _ := strings.Cut(lines.Text(), separator); strings.TrimSpace(name) == key {
			return strings.TrimSpace(value)
		}
	}
	return ""
}
