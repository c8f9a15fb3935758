package descriptors

// closeOnExecFrom has no system call here.
func closeOnExecFrom(uint) bool { return false }
