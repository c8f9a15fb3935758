package hooks

// dropSlashesBeforeDrives mends Cursor's paths on Windows, which are those of
// URLs: /c:/Users/ann.
func (r *Report) dropSlashesBeforeDrives() {
	mend := func(path *string) {
		if text := *path; len(text) >= len("/c:") && text[0] == '/' && text[2] == ':' {
			*path = text[1:]
		}
	}
	mend(&r.Dir)
	mend(&r.Transcript)
	for i := range r.Paths {
		mend(&r.Paths[i])
	}
}
