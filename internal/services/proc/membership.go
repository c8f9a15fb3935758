package proc

import (
	"context"
	"slices"
)

// Membership is what workflows have noted of a service, so that taking it down does
// not depend on a file that may have changed since.
type Membership struct {
	// Needs are all that it needs, however indirectly.
	Needs     []string
	Workflows []string
}

// Join notes that a workflow counts on the service.
func (s *Service) Join(workflow string, needs []string) {
	defer s.saveState()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.membership.Needs = needs
	if !slices.Contains(s.membership.Workflows, workflow) {
		s.membership.Workflows = append(slices.Clip(s.membership.Workflows), workflow)
	}
}

// Membership returns what Join has noted.
func (s *Service) Membership() Membership {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.membership
}

// Retire stops a service that is to be replaced. The next of its name takes over its
// membership.
func (s *Service) Retire(ctx context.Context) error {
	s.retired.Store(true)
	_, err := s.Stop(ctx, false)
	return err
}
