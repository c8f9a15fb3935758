package config

import "strings"

// ThisHost names this machine among hosts.
const ThisHost = "local"

// Host is another machine, reached by exactly one of SSH and Exec.
type Host struct {
	// SSH is the arguments of ssh, ending with the destination.
	SSH []string `toml:"ssh,omitempty"`

	// Exec is a command that runs the words appended to it on that machine,
	// with its standard input and output.
	Exec []string `toml:"exec,omitempty"`

	// Dir is the callers' folder there; by default the home folder.
	Dir string `toml:"dir,omitempty"`

	// Program is Deskrig's path there, if it is not on PATH.
	Program string `toml:"program,omitempty"`
}

// ValidName reports whether a host or token may have this name.
func ValidName(name string) bool {
	return name != "" && len(name) <= 64 && name[0] != '-' && !strings.ContainsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("._-", r)
	})
}

func checkHosts(doc *Document, hosts map[string]Host) error {
	for name, host := range hosts {
		key := []string{"hosts", name}
		if !ValidName(name) || name == ThisHost {
			return doc.Errorf(key, "%q cannot name a host. Use letters, digits, dots, dashes and underscores, and not \"local\".", name)
		}
		if (len(host.SSH) == 0) == (len(host.Exec) == 0) {
			return doc.Errorf(key, "host %s needs either ssh or exec, such as ssh = [\"build.example.com\"].", name)
		}
	}
	return nil
}
