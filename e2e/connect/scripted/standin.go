package scripted

import (
	_ "embed"
	"path/filepath"

	"github.com/deskrig/deskrig/e2e"
)

//go:embed standin.py
var standIn string

// InstallStandIn puts a program named claude on the rig's PATH that starts at once,
// and needs no model. See standin.py for what it does.
func InstallStandIn(r *e2e.Rig) {
	r.T.Helper()
	e2e.Need(r.T, "python3")
	programs := filepath.Dir(r.Write(filepath.Join(r.Home, "bin", "claude"), standIn))
	r.Env = r.Env.With("PATH", programs+string(filepath.ListSeparator)+r.Env.Get("PATH"))
}
