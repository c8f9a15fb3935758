package wire

import (
	"slices"
	"strings"

	"github.com/deskrig/deskrig/internal/base/fault"
)

// Device is a microphone or a speaker.
type Device struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Input   bool   `json:"input"`
	Default bool   `json:"default"`
}

// Kind is the device's name in the configuration and in messages.
func (d Device) Kind() string {
	if d.Input {
		return "microphone"
	}
	return "speaker"
}

// Devices is all that a machine has.
type Devices []Device

// Choose returns the device with an ID or a part of a name, or for an empty
// choice the default.
func (all Devices) Choose(choice string, input bool) (Device, error) {
	kind := Device{Input: input}.Kind()
	all = slices.DeleteFunc(slices.Clone(all), func(d Device) bool { return d.Input != input })
	if len(all) == 0 {
		return Device{}, fault.New(fault.Unavailable, "This machine has no %s. Plug one in.", kind)
	}
	for _, match := range []func(Device) bool{
		func(d Device) bool { return d.Default && choice == "" },
		func(d Device) bool { return d.ID == choice || strings.EqualFold(d.Name, choice) },
		func(d Device) bool { return strings.Contains(strings.ToLower(d.Name), strings.ToLower(choice)) },
	} {
		if i := slices.IndexFunc(all, match); i >= 0 {
			return all[i], nil
		}
	}
	var names []string
	for _, d := range all {
		names = append(names, d.Name)
	}
	return Device{}, fault.New(fault.Unavailable,
		"The %s %q is not connected. Plug it in, or set [voice] %[1]s to one of: %[3]s.", kind, choice, strings.Join(names, "; "))
}
