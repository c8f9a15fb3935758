package proc

import (
	"context"
	"slices"
)

// Propose returns the spec of a service that is started by itself, with the port that
// it would get now. If it replaces one of a stack, it is told of the same peers.
func (r *Registry) Propose(ctx context.Context, project string, d *Definition, replaced *Service) (Spec, error) {
	own, err := r.ProposePorts(ctx, project, d.ownPeers())
	if err != nil {
		return Spec{}, err
	}
	return d.bindBeside(own, replaced)
}

// StartAlone is Start for what Propose gave. It stops replaced first, unless that is
// nil. If ctx ends during that stop, the start still follows.
func (r *Registry) StartAlone(ctx context.Context, owner Owner, d *Definition, replaced *Service) (s *Service, existing bool, err error) {
	own, release, err := r.ClaimPorts(ctx, owner.Project, d.ownPeers())
	if err != nil {
		return nil, false, err
	}
	defer release()
	spec, err := d.bindBeside(own, replaced)
	if err != nil {
		return nil, false, err
	}
	if replaced != nil {
		if err := r.CheckPort(ctx, owner.Project, &spec, replaced); err != nil {
			return nil, false, err
		}
		ctx = r.ctx
		if err := replaced.Retire(ctx); err != nil {
			return nil, false, err
		}
	}
	return r.Start(ctx, owner, spec)
}

func (d *Definition) ownPeers() []Peer {
	if peer, hasPort := d.Peer(); hasPort {
		return []Peer{peer}
	}
	return nil
}

func (d *Definition) bindBeside(own []Peer, replaced *Service) (Spec, error) {
	var others []Peer
	if replaced != nil {
		others = slices.DeleteFunc(slices.Clone(replaced.spec.Peers), func(p Peer) bool { return p.Name == d.Name })
	}
	return d.Bind(append(others, own...))
}
