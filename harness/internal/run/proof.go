package run

import (
	"errors"
	"fmt"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/run/combine"
	"github.com/saltsim/saltsim/harness/internal/scenario"
)

// proof is a trial and, if it is part of a proof, what is expected of it.
type proof struct {
	Trial
	combine.Proof
}

// ProofsOf is the row that proves a scenario: it passes without a defect, fails with each, and passes its controls.
func (o *Options) ProofsOf(entry catalog.Entry) Row {
	return Row{proofs: o.proofsOf(entry), proving: true}
}

// CheckProofs finds a defect or a control whose settings spoil a scenario that is sound without them.
func CheckProofs(entry catalog.Entry) error {
	for _, p := range new(Options).proofsOf(entry) {
		if _, err := p.Scenario(); err != nil {
			return fmt.Errorf("%w (with the settings of %s)", err, p.Name)
		}
	}
	return nil
}

// Provable leaves out the scenarios that have no defect, and refuses those of them that were asked for by name.
func Provable(entries []catalog.Entry) ([]catalog.Entry, error) {
	var problems []error
	entries = slices.DeleteFunc(entries, func(e catalog.Entry) bool { return len(e.Defects) == 0 && !e.ByName })
	for _, entry := range entries {
		if len(entry.Defects) == 0 {
			problems = append(problems, fmt.Errorf("%s names no defect, so there is nothing to prove", entry.Name))
		}
	}
	return entries, errors.Join(problems...)
}

func (o *Options) proofsOf(entry catalog.Entry) []proof {
	add := func(proofs []proof, name, variant, fails string, t Trial) []proof {
		t.variant = variant
		return append(proofs, proof{t, combine.Proof{Name: name, Fails: fails}})
	}
	proofs := add(nil, "no defect", "sound", "", o.newTrial(entry, "", scenario.Control{}))
	for _, defect := range entry.Defects {
		variant := "defect-" + defect.Name
		proofs = add(proofs, "defect "+defect.Name, variant, defect.Fails, o.newTrial(entry, defect.Name, scenario.Control{}))
		for i, control := range defect.Controls {
			name := fmt.Sprintf("defect %s, control %q", defect.Name, control.Name)
			proofs = add(proofs, name, fmt.Sprintf("%s-control-%d", variant, i+1), "", o.newTrial(entry, defect.Name, control))
		}
	}
	return proofs
}
