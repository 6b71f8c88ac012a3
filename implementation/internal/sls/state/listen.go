package state

import (
	"slices"

	"github.com/saltsim/saltsim/implementation/value"
)

// listeners returns the mod_watch calls that listen and listen_in have earned by the end of
// the run, and the references that name no state.
func (r *run) listeners(chunks []*Chunk) (hooks []*Chunk, missing []reference) {
	changed := func(chunk *Chunk) bool {
		result, ok := r.results.At(chunk.Tag()).(*value.Map)
		return ok && hasChanges(result)
	}
	find := func(ref reference) []*Chunk {
		found := r.index.find(ref)
		if len(found) == 0 && ref.module != "id" {
			missing = append(missing, ref)
		}
		return found
	}
	notify := func(listener *Chunk) {
		hook := listener.redirect("mod_watch", "listener_")
		for _, kind := range append(orderingKinds(), "listen") {
			hook.Low.Delete(kind)
		}
		hooks = append(hooks, hook)
	}
	for _, chunk := range chunks {
		for _, ref := range references(chunk, "listen") {
			if slices.ContainsFunc(find(ref), changed) {
				notify(chunk)
			}
		}
		if changed(chunk) {
			for _, ref := range references(chunk, "listen_in") {
				for _, listener := range find(ref) {
					notify(listener)
				}
			}
		}
	}
	return hooks, missing
}

func (r *run) reportMissing(ref reference) {
	result := Failed("Referenced state %s: %s does not exist", ref.module, ref.pattern).
		toMap("listen_" + ref.module + ":" + ref.pattern)
	result.Set("__run_num__", r.number)
	r.number++
	r.results.Set("Listen_Error_|-listen_"+ref.pattern+"_|-listen_"+ref.module+"_|-Listen_Error", result)
}

// beaconHooks returns the mod_beacon calls of the states that ask for a beacon.
func beaconHooks(chunks []*Chunk) []*Chunk {
	var hooks []*Chunk
	for _, chunk := range chunks {
		if chunk.Low.At("beacon") == true {
			hooks = append(hooks, chunk.redirect("mod_beacon", "beacon_"))
		}
	}
	return hooks
}
