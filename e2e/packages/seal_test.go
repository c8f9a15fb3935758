//go:build linux && release

package packages

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/deskrig/deskrig/e2e"
)

// It takes minutes, and rcodesign more to compile, so only the release workflow runs it.
func TestTheMacBundleIsSealed(t *testing.T) {
	e2e.Need(t, "rcodesign")
	dist := t.TempDir()
	run(t, e2e.Checkout(), []string{"RELEASE_FLAGS="}, "packaging/release", "1.2.3", dist, "darwin/arm64")
	run(t, dist, nil, "tar", "-xzf", "deskrig_1.2.3_darwin_arm64.tar.gz", "--strip-components=1")
	contents := filepath.Join(dist, "Deskrig.app", "Contents")
	signature := run(t, contents, nil, "rcodesign", "print-signature-info", "MacOS/deskrig")
	for _, name := range []string{"Info.plist", "_CodeSignature/CodeResources"} {
		if sum := strings.Fields(run(t, contents, nil, "sha256sum", name))[0]; !strings.Contains(signature, sum) {
			t.Errorf("the signature does not cover %s", name)
		}
	}
	if !strings.Contains(signature, "identifier: dev.deskrig.daemon") || strings.Contains(signature, "LINKER_SIGNED") {
		t.Errorf("the signature is not the bundle's:\n%s", signature)
	}
	for _, name := range []string{"MacOS/deskrig-speech", "MacOS/deskrig-companion", "Resources/NOTICES.txt"} {
		run(t, contents, nil, "grep", "-q", name, "_CodeSignature/CodeResources")
	}
}
