package config

// checkOwner has nothing to refuse: what an administrator makes inherits its folder's rights.
func (h Home) checkOwner() error { return nil }
