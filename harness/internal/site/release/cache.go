package release

// Where a master caches pillars, below its cachedir. From 3008 on they are in pillar/ID.p or pillar/ID:ENV.p, and
// before that in minions/ID/data.p beside the grains. A reader looks in both places.
const (
	PillarBank = "pillar"
	// GrainsBank has ID.p, from 3008 on.
	GrainsBank     = "grains"
	MinionsBank    = "minions"
	MinionDataFile = "data.p"
)
