package spawn

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sys/windows"

	"github.com/deskrig/deskrig/internal/base/secret"
)

// FindLogin asks the system for the account's environment, as Explorer gets it.
// base is only a fallback, since it comes from whichever client was first.
func FindLogin(_ context.Context, base Env) Login {
	all := slices.DeleteFunc(slices.Concat(accountEnvironment(), base), isPlaceholder)
	found := account{secrets: secret.Values(all)}
	for _, entry := range all.Without("DESKRIG_HOME", "DESKRIG_LOG", "GORACE", "GODEBUG") {
		name, value, _ := strings.Cut(entry, "=")
		if _, set := found.variables.Lookup(name); !set && secret.Value(name, value) == value {
			found.variables = append(found.variables, entry)
		}
	}
	found.path = found.variables.Get("PATH")
	return newLogin(found, nil)
}

func accountEnvironment() Env {
	var token windows.Token
	if err := windows.OpenProcessToken(windows.CurrentProcess(), windows.TOKEN_QUERY|windows.TOKEN_DUPLICATE, &token); err != nil {
		return nil
	}
	defer token.Close()
	env, _ := token.Environ(false) // CreateEnvironmentBlock
	return env
}

// mergePaths appends the account's folders that the caller lacks. Windows itself
// puts the person's folders after the system's.
func mergePaths(caller, login string) string {
	var folders []string
	for folder := range strings.SplitSeq(caller+";"+login, ";") {
		if folder != "" && !slices.ContainsFunc(folders, func(other string) bool { return strings.EqualFold(folder, other) }) {
			folders = append(folders, folder)
		}
	}
	return strings.Join(folders, ";")
}
