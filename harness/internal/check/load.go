package check

import (
	"errors"

	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

func (j judge) judgePlan(*record.Record) (result.Scenario, error) {
	return result.Scenario{}, errors.ErrUnsupported
}
