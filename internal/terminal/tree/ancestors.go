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

// Children returns the processes whose parent is pid. Windows tells of none.
func Children(pid int) (children []int) {
	for _, each := range new(Tree).candidatePIDs() {
		if info, ok := inspect(int(each)); ok && info.parent == pid { //nolint:unconvert // Windows has another type.
			children = append(children, info.PID)
		}
	}
	return children
}
