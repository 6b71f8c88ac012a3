package yamldoc_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/spec/oracle"
)

// FuzzYAML checks that any text loads or fails with a line, and that what loads survives being written.
func FuzzYAML(f *testing.F) {
	for _, template := range oracle.Table("../../sls/render/testdata/salt.txt") {
		if text, ok := strings.CutPrefix(template, "{% load_yaml as y %}"); ok {
			text, _, _ = strings.Cut(text, "{% endload %}")
			f.Add([]byte(text), len(text)%2 == 0)
		}
	}
	f.Fuzz(func(t *testing.T, data []byte, flow bool) {
		loaded, err := yamldoc.Load(data, "fuzz")
		if failure, located := errors.AsType[*yamldoc.Error](err); located && failure.Line >= 1 {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		text := yamldoc.Dump(loaded, yamldoc.DumpOptions{Layout: yamldoc.LayoutFor(flow)})
		if again, err := yamldoc.Load([]byte(text), "dumped"); err != nil || pyval.Repr(again) != pyval.Repr(loaded) {
			t.Fatalf("%s was written as %q and read back as %s (%v)", pyval.Repr(loaded), text, pyval.Repr(again), err)
		}
	})
}
