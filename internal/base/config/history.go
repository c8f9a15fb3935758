package config

import "github.com/bmatcuk/doublestar/v4"

// History is the [history] section.
type History struct {
	// Enabled has projects observed. The file tools record their own changes in any case.
	Enabled bool `toml:"enabled"`

	// Exclude has globs for what is not observed.
	Exclude []string `toml:"exclude"`

	// Watch has the system tell of changes, where it can. Otherwise each look is a full scan.
	Watch bool `toml:"watch"`

	KeepDays     int   `toml:"keep_days"`
	MaxFileMB    int64 `toml:"max_file_mb"`
	MaxProjectMB int64 `toml:"max_project_mb"`
	MaxStoreMB   int64 `toml:"max_store_mb"`
}

// DefaultHistory is the section of an empty file.
func DefaultHistory() History {
	return History{Enabled: true, Watch: true, KeepDays: 30, MaxFileMB: 100, MaxProjectMB: 2048, MaxStoreMB: 4096}
}

func (h *History) check(doc *Document) error {
	const million = 1_000_000
	for _, limit := range []struct {
		key                string
		value, least, most int64
	}{
		{"keep_days", int64(h.KeepDays), 1, 36500},
		{"max_file_mb", h.MaxFileMB, 1, 1024},
		{"max_project_mb", h.MaxProjectMB, 1, million},
		{"max_store_mb", h.MaxStoreMB, 4, million},
	} {
		if limit.value < limit.least || limit.value > limit.most {
			return doc.Errorf([]string{"history", limit.key}, "%s cannot be %d. Give %d to %d.", limit.key, limit.value, limit.least, limit.most)
		}
	}
	for _, glob := range h.Exclude {
		if glob == "" || glob[0] == '!' || !doublestar.ValidatePattern(glob) {
			return doc.Errorf([]string{"history", "exclude"}, `%q is not a glob that excludes. Give one such as "*.mp4" or "data/".`, glob)
		}
	}
	return nil
}
