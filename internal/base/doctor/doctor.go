// Package doctor holds what `deskrig doctor` reports: findings, each with its
// fix. It knows nothing of what is checked.
//
// An area that lives in the daemon adds its checks as an internal tool named
// doctor_AREA, whose result is a Report.
package doctor

import (
	"fmt"
	"slices"
)

// ToolPrefix starts the name of every internal tool that returns a Report.
const ToolPrefix = "doctor_"

// Areas are those whose tools are called, in this order. One that has no such
// tool is passed over.
var Areas = []string{"terminal", "files", "process", "guard", "workbench", "hosts", "desktop", "voice", "relay", "companion"}

// Status is how a finding bears on the user.
type Status string

// Only Fail makes `deskrig doctor` exit with an error.
const (
	OK   Status = "ok"
	Warn Status = "warn"
	Fail Status = "fail"
)

// Finding is one line of the report.
type Finding struct {
	Name   string `json:"name"`
	Status Status `json:"status"`
	Detail string `json:"detail"`
	// Fix says what to do about a warning or a failure.
	Fix string `json:"fix,omitempty"`
}

// Failure is the finding for an error. Most errors name their own remedy, and
// then fix may be empty.
func Failure(name string, err error, fix string) Finding {
	return Finding{Name: name, Status: Fail, Detail: err.Error(), Fix: fix}
}

func (f Finding) String() string {
	line := fmt.Sprintf("%-4s  %-14s  %s", f.Status, f.Name, f.Detail)
	if f.Fix != "" {
		line += fmt.Sprintf("\n%22sFix: %s", "", f.Fix)
	}
	return line
}

// Report is the result of a doctor_AREA tool.
type Report struct {
	Findings []Finding `json:"findings"`
}

// Failed reports whether any check failed.
func (r Report) Failed() bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool { return f.Status == Fail })
}
