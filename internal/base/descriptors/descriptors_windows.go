package descriptors

// KeepFromChildren has nothing to do: a child gets only the handles that are listed for it.
func KeepFromChildren() {}

// FewerLeft is never true: a process may have millions of handles.
func FewerLeft(int) bool { return false }
