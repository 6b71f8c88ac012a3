package config

// Pillar holds the options of the pillar compiler, which a masterless minion has too.
type Pillar struct {
	PillarRoots               Roots     `salt:"pillar_roots"`
	PillarMergingStrategy     string    `salt:"pillar_source_merging_strategy"`
	PillarIncludesOverrideSLS bool      `salt:"pillar_includes_override_sls"`
	PillarSafeRenderError     DefaultOn `salt:"pillar_safe_render_error"`
	PillarOpts                bool      `salt:"pillar_opts"`

	// ExtPillar maps each source to its settings, which only that source can read.
	ExtPillar         []any    `salt:"ext_pillar"`
	ExtPillarFirst    bool     `salt:"ext_pillar_first"`
	ExcludeExtPillar  []string `salt:"exclude_ext_pillar"`
	OnDemandExtPillar []string `salt:"on_demand_ext_pillar"`
}
