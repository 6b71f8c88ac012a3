package minioncache

import (
	"github.com/saltsim/saltsim/implementation/value"
)

// A minion that limits who may read a mine value wraps it in a map with these keys.
const (
	mineWrapperMark = "__saltmine_acl__"
	mineWrapperData = "__data__"
)

// ReadMine returns function, then minion, then value for the minions that a
// query names. reader is the minion that asks, which allow_tgt may shut out;
// "" is the master, which reads everything.
func (f *Fleet) ReadMine(query Query, functions []string, reader string) (*value.Map, error) {
	query.KnownOnly, query.ExactPillar = true, reader != ""
	selection, err := f.Select(query)
	found := value.NewMap()
	for _, id := range selection.Minions {
		mine := f.Cache.Mine(id)
		for _, function := range functions {
			entry, ok := mine.Get(function)
			if wrapper, isMap := entry.(*value.Map); isMap && wrapper.Has(mineWrapperMark) {
				entry, ok = wrapper.At(mineWrapperData), f.mayRead(wrapper, reader)
			}
			if !ok {
				continue
			}
			if !found.Has(function) {
				found.Set(function, value.NewMap())
			}
			found.At(function).(*value.Map).Set(id, entry)
		}
	}
	return found, err
}

func (f *Fleet) mayRead(wrapper *value.Map, reader string) bool {
	allowed := wrapper.At("allow_tgt")
	tgtType, _ := wrapper.At("allow_tgt_type").(string)
	return reader == "" || allowed == nil ||
		f.Includes(Query{Target: allowed, Type: tgtType, KnownOnly: true, ExactPillar: true}, reader)
}
