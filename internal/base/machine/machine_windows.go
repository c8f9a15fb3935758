package machine

import (
	"fmt"
	"strings"

	"golang.org/x/sys/windows"
	"golang.org/x/sys/windows/registry"
)

func release() string {
	v := windows.RtlGetVersion()
	return fmt.Sprintf("Windows %d.%d.%d", v.MajorVersion, v.MinorVersion, v.BuildNumber)
}

func cpuModel() string {
	key, err := registry.OpenKey(registry.LOCAL_MACHINE, `HARDWARE\DESCRIPTION\System\CentralProcessor\0`, registry.QUERY_VALUE)
	if err != nil {
		return ""
	}
	defer key.Close()
	model, _, _ := key.GetStringValue("ProcessorNameString")
	return strings.TrimSpace(model)
}

func disk(dir string) (space Space) {
	// A share's name must end in a backslash.
	if name, err := windows.UTF16PtrFromString(strings.TrimSuffix(dir, `\`) + `\`); err == nil {
		_ = windows.GetDiskFreeSpaceEx(name, &space.Available, &space.Total, nil)
	}
	return space
}
