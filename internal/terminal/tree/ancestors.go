package tree

// Ancestor is a process in a line of parents, with the name of its program.
type Ancestor struct {
	Process
	Name string
}

// Ancestors returns a process and its parents, the nearest first.
func Ancestors(pid int) []Ancestor {
	var line []Ancestor
	for _, info := range LineageOf(pid).ancestors {
		line = append(line, Ancestor{Process: info.Process, Name: info.name})
	}
	return line
}
