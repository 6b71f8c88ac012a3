package minioncache

import (
	"fmt"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/value"
)

// A minion that limits who may read a mine value wraps it in a map with these keys.
const (
	mineWrapperMark = "__saltmine_acl__"
	mineWrapperData = "__data__"
)

const (
	// MaxMineFunctions bounds the functions of one query, each of which is looked for in every minion's mine.
	MaxMineFunctions = 1000
	// ownerTime is what the allow_tgt targets of one minion may cost a reader. Past it, only that minion's data is hidden.
	ownerTime = time.Second
)

// ErrTooManyFunctions is the error for a query past MaxMineFunctions.
var ErrTooManyFunctions = fmt.Errorf("a query of the mine passes the limit of %d functions", MaxMineFunctions)

// ReadMine returns function, then minion, then value for the minions that a
// query names. reader is the minion that asks, which allow_tgt may shut out;
// "" is the master, which reads everything.
func (f *Fleet) ReadMine(query Query, functions []string, reader string) (*value.Map, error) {
	query.KnownOnly, query.ExactPillar = true, reader != ""
	if len(functions) > MaxMineFunctions {
		return value.NewMap(), ErrTooManyFunctions
	}
	budget := target.NewBudget()
	selection, err := f.selectWithin(budget, query)
	found := value.NewMap()
	for _, id := range selection.Minions {
		mine := f.Cache.Mine(id)
		budget.Part(ownerTime, func(part *target.Budget) {
			for _, function := range functions {
				entry, ok := mine.Get(function)
				if wrapper, isMap := entry.(*value.Map); isMap && wrapper.Has(mineWrapperMark) {
					entry, ok = wrapper.At(mineWrapperData), f.mayRead(part, wrapper, reader)
				}
				if !ok {
					continue
				}
				if !found.Has(function) {
					found.Set(function, value.NewMap())
				}
				found.At(function).(*value.Map).Set(id, entry)
			}
		})
		if err := budget.Err(); err != nil {
			return value.NewMap(), err
		}
	}
	return found, err
}

func (f *Fleet) mayRead(budget *target.Budget, wrapper *value.Map, reader string) bool {
	allowed := wrapper.At("allow_tgt")
	tgtType, _ := wrapper.At("allow_tgt_type").(string)
	may := reader == "" || allowed == nil
	if !may && budget.Err() == nil {
		// As a part, compiling the target is charged too.
		budget.Part(ownerTime, func(part *target.Budget) {
			may = f.includes(part, Query{Target: allowed, Type: tgtType, KnownOnly: true, ExactPillar: true}, reader)
		})
	}
	return may
}
