package machine

import "golang.org/x/sys/unix"

func release() string {
	version, _ := unix.Sysctl("kern.osproductversion")
	return "macOS " + version
}

func blockSize(fs *unix.Statfs_t) uint64 { return uint64(fs.Bsize) }

func cpuModel() string {
	model, _ := unix.Sysctl("machdep.cpu.brand_string")
	return model
}
