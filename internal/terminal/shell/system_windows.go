package shell

import "golang.org/x/sys/windows"

func thisSystem() system { return system{windows: true, build: windows.RtlGetVersion().BuildNumber} }

// Windows has no FIFOs.
func makeFIFO(string)          {}
func writeFIFO(string, string) {}
