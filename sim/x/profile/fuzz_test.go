package profile_test

import (
	"io/fs"
	"math"
	"reflect"
	"regexp"
	"testing"

	"github.com/saltsim/saltsim/fixtures"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/sim/x/profile"
)

// FuzzProfile checks that a refusal names the file and a line, and that a fleet can be built on whatever is accepted.
func FuzzProfile(f *testing.F) {
	for _, name := range profile.Names() {
		text, err := fs.ReadFile(fixtures.FS, "profiles/"+name+".yaml")
		if err != nil {
			f.Fatal(err)
		}
		f.Add(text)
	}
	f.Add([]byte("format: 1\nfunctions: {a.b: {duration: {p50: 1s, p99: 2s}, size: 4KiB, fails: 1%, returns: &a [1]}}\ngrains: {x: *a}"))
	located := regexp.MustCompile(`^p\.yaml:[1-9][0-9]*: `)
	f.Fuzz(func(t *testing.T, text []byte) {
		p, err := profile.Parse("p.yaml", text)
		if err != nil {
			if !located.MatchString(err.Error()) {
				t.Fatalf("an error without a line: %v", err)
			}
			return
		}
		for name, function := range p.Functions {
			if !(function.Fails >= 0 && function.Fails <= 1) {
				t.Fatalf("%s fails in a share of %v", name, function.Fails)
			}
			checkSpread(t, function.Duration, math.MaxInt64)
			checkSpread(t, function.Size, profile.MaxResultSize)
			packed(t, function.Returns)
		}
		for _, mix := range p.Mixes {
			if total := mix.Total(); !(total > 0) || math.IsInf(total, 0) {
				t.Fatalf("the weights of %s add up to %v", mix.Name, total)
			}
		}
		again, _ := profile.Parse("p.yaml", text)
		if !reflect.DeepEqual(packed(t, p.GrainsOf(1, 7, nil)), packed(t, again.GrainsOf(1, 7, nil))) {
			t.Fatal("one file and seed gave a minion two sets of grains")
		}
	})
}

func checkSpread(t *testing.T, spread profile.Spread, limit int64) {
	var below int64
	for _, share := range []float64{0, 0.25, 0.5, 0.9, 0.97, 0.999, 1} {
		drawn := spread.At(share)
		if drawn < below || drawn > limit {
			t.Fatalf("%v gives %d at %v, after %d", spread, drawn, share, below)
		}
		below = drawn
	}
}

func packed(t *testing.T, v any) []byte {
	data, err := value.Pack(v, value.Network)
	if err != nil {
		t.Fatalf("a minion could not send it: %v", err)
	}
	return data
}
