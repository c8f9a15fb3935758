package tree

// TellsExits is false: no other process takes over a tree here.
func TellsExits() bool { return false }
