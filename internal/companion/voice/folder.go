package voice

// SpeakIn notes the folder from which the microphone is being opened. What is
// said from now on is about that project.
func (s *Service) SpeakIn(folder string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.folder = folder
}

// Folder returns what SpeakIn was last given.
func (s *Service) Folder() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.folder
}
