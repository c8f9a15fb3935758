package machine

import (
	"strings"
	"testing"

	"github.com/deskrig/deskrig/internal/base/fault"
)

func TestFindsTheVersionAmongOtherText(t *testing.T) {
	for output, want := range map[string]string{
		"go version go1.26.8 linux/amd64":                     "1.26.8",
		"v22.1.0\n":                                           "22.1.0",
		"tmux 3.3a":                                           "3.3a",
		"OpenSSH_9.2p1 Debian-2, OpenSSL 3.0.1":               "9.2p1",
		"Redis server v=7.0.15 sha=00000000:0":                "7.0.15",
		"rustc 1.80.0-beta.2 (abc)":                           "1.80.0-beta.2",
		"npm warn cli does not support Node.js v14.1\n10.2.4": "10.2.4",
		"usage: thing [-h]":                                   "",
	} {
		if got := versionIn(output); got != want {
			t.Errorf("%q: got %q, want %q", output, got, want)
		}
	}
}

func TestOnlyABareNameIsLookedUp(t *testing.T) {
	for _, name := range []string{"", "./tool", "/bin/true", `..\tool`, "true -c x", "true;true", "$(true)"} {
		if _, err := Locate(nil, name); !fault.Is(err, fault.InvalidArgument) {
			t.Errorf("%q: %v", name, err)
		}
	}
}

func TestSystemCommandsGetNoQuery(t *testing.T) {
	for _, path := range []string{"/usr/bin/reboot", "/usr/sbin/anything"} {
		if args := versionArguments(path); args != "" {
			t.Errorf("%s would be run with %q", path, args)
		}
	}
}

func FuzzVersionIn(f *testing.F) {
	f.Add("Picked up 1.0\nopenjdk version \"21.0.2-rc.1\"\n")
	f.Fuzz(func(t *testing.T, output string) {
		if version := versionIn(output); !strings.Contains(output, version) || versionIn(version) != version {
			t.Errorf("%q gave %q", output, version)
		}
	})
}
