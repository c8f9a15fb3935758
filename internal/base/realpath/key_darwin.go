package realpath

import (
	"strings"

	"golang.org/x/text/unicode/norm"
)

// key follows APFS as it comes: it ignores case and the Unicode form, and
// shows the data volume's folders at the root as well.
func key(path string) string {
	path = strings.ToLower(strings.ToUpper(norm.NFD.String(path)))
	if rest, ok := strings.CutPrefix(path, "/system/volumes/data/"); ok {
		return "/" + rest
	}
	return path
}
