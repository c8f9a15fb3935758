package proc

// suspendUnlessTrapping has no use here, where there is no gentle signal.
func suspendUnlessTrapping(int) bool { return false }
