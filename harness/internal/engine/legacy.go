package engine

// forRelease moves the target's type to where the master's salt-api looks for it.
func (p *player) forRelease(low lowstate) lowstate {
	if p.site.Master().Release.TakesExprForm() {
		low.ExprForm, low.TargetType = low.TargetType, ""
	}
	return low
}
