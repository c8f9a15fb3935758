package proc

import (
	"os"

	"github.com/deskrig/deskrig/internal/base/realpath"
)

// Follow gives a project the services that were started in its folder under another
// name. A running service keeps its folder from being freed, so no new one can be
// mistaken for it. Only paths of that same folder are looked at, and under no lock:
// another project's may be on a disk that does not answer.
func (r *Registry) Follow(project string) {
	var folder os.FileInfo
	for _, s := range r.all("") {
		old := s.Project()
		if old == project || s.folder == nil || !s.State().Live() {
			continue
		}
		if folder == nil {
			var err error
			folder, err = os.Stat(project)
			if err != nil {
				return
			}
		}
		if !os.SameFile(s.folder, folder) {
			continue
		}
		if stillThere, err := os.Stat(old); err != nil || !os.SameFile(stillThere, folder) {
			r.rename(old, project, folder)
		}
	}
}

// Written returns the settings that would start the service again, with its project's present path.
func (s *Service) Written() Settings {
	written, then := s.spec.Written, s.owner.Project
	for _, path := range []*string{&written.Cwd, &written.EnvFile, &written.Stack} {
		if *path != "" && realpath.Within(then, *path) {
			*path = s.Project() + (*path)[len(then):]
		}
	}
	return written
}

func (r *Registry) rename(old, project string, folder os.FileInfo) {
	r.mu.Lock()
	for at, s := range r.services {
		to := key{project, at.name}
		if at.project == old && s.folder != nil && os.SameFile(s.folder, folder) && r.services[to] == nil {
			delete(r.services, at)
			r.services[to] = s
			s.project.Store(&project)
		}
	}
	r.mu.Unlock()
	for _, s := range r.all(project) {
		s.saveState()
	}
	r.book.change(func(entries []remembered) []remembered {
		for i := range entries {
			if entries[i].Project == old {
				entries[i].Project = project
			}
		}
		return entries
	})
	r.changed.Notify()
}
