package proc

// suspendIfDefenceless has no use here, where there is no gentle signal.
func suspendIfDefenceless(int) bool { return false }
