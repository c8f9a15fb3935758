package workflow

import (
	"bytes"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/deskrig/deskrig/internal/base/fault"
	"github.com/deskrig/deskrig/internal/base/project"
	"github.com/deskrig/deskrig/internal/services/proc"
)

// The search of a unit's source ends after this many files, and skips larger ones.
const (
	maxSourceFiles = 5000
	maxSourceSize  = 256 << 10
)

var sourcePatterns = sync.OnceValue(func() (p struct{ file, aside, calls, harmless *regexp.Regexp }) {
	p.file = regexp.MustCompile(`\.([cm]?[jt]sx?|vue|svelte|astro)$|^package\.json$|^proxy\.conf.*\.json$`)
	p.aside = regexp.MustCompile(
		`(?i)^\.|^(node_modules|dist|build|out|coverage|vendor|venv|docs?|examples?|scripts|e2e)$|` +
			`(^|[._-])(tests?|specs?|mocks?|stories|playwright|cypress|openapi|swagger|codegen|orval)([._-]|$)`)
	p.calls = regexp.MustCompile(`(?i)fetch|axios|proxy|target|destination|api|base|url|endpoint|socket|['"]/[\w/]*['"]\s*:`)
	p.harmless = regexp.MustCompile(`(?i)^\s*(//|/?\*|<!--|\?|:)|env\b|\|\||\?\?|console\.|log(ger)?[.(]|origin|cors`)
	return p
})

// checkAddresses refuses to start a front end whose source has the number of a port
// from which its API has moved. It would work, and silently reach another checkout's.
// An address in a variable needs no such care, since it is made to follow.
func (p *Plan) checkAddresses(ctx context.Context, u *Unit) error {
	moved := slices.DeleteFunc(slices.Clone(p.peers), func(peer proc.Peer) bool {
		return !peer.Moved() || peer.Private || peer.Name == u.Name || !strings.HasPrefix(peer.Scheme, "http")
	})
	if u.Step || !u.SpeaksHTTP() || len(moved) == 0 {
		return nil
	}
	var found error
	seen := 0
	_ = filepath.WalkDir(u.Cwd, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == u.Cwd {
			return nil
		}
		isAside := sourcePatterns().aside.MatchString(entry.Name())
		isAnothers := func(other *Unit) bool { return other.Cwd == path && !other.Step }
		switch {
		case ctx.Err() != nil || seen == maxSourceFiles || found != nil:
			return fs.SkipAll
		case entry.IsDir() && (isAside || slices.ContainsFunc(p.Units, isAnothers) || project.IsRepository(path)):
			return fs.SkipDir
		case entry.Type().IsRegular() && !isAside && sourcePatterns().file.MatchString(entry.Name()):
			seen++
			if info, err := entry.Info(); err == nil && info.Size() <= maxSourceSize {
				source, _ := os.ReadFile(path)
				found = oldAddressIn(path, source, moved)
			}
		}
		return nil
	})
	return found
}

func oldAddressIn(path string, source []byte, moved []proc.Peer) error {
	for _, peer := range moved {
		knowsBetter := bytes.Contains(source, []byte("."+peer.PortVariable())) || bytes.Contains(source, []byte("env."+peer.URLVariable()))
		if knowsBetter || !bytes.Contains(source, fmt.Append(nil, ":", peer.Preferred)) {
			continue
		}
		address := regexp.MustCompile(fmt.Sprintf(`(localhost|127\.0\.0\.1):%d\b`, peer.Preferred))
		previous := ""
		for i, line := range strings.Split(string(source), "\n") {
			isFallback := strings.HasSuffix(previous, "||") || strings.HasSuffix(previous, "??")
			isCall := address.MatchString(line) && sourcePatterns().calls.MatchString(line)
			if isCall && !isFallback && !sourcePatterns().harmless.MatchString(line) {
				return fault.New(fault.PortInUse,
					"%s, line %d, calls port %d, but here %s has port %d, so it would reach another program. "+
						"Take the address from the variable %s, or from one in .env, which is made to follow the port.",
					path, i+1, peer.Preferred, peer.Name, peer.Port, peer.URLVariable())
			}
			previous = strings.TrimSpace(line)
		}
	}
	return nil
}
