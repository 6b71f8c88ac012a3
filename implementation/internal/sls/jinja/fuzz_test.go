package jinja_test

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/sls/jinja"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/filters"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/syntax"
	"github.com/saltsim/saltsim/implementation/internal/spec/oracle"
)

// FuzzJinja checks that any text renders within the size limit or fails with a line, never through a fault in the
// engine, and that text without tags, or within raw, comes out as it went in. It has no Salt functions and no files.
func FuzzJinja(f *testing.F) {
	for _, seed := range slices.Concat(oracle.Table("testdata/jinja.txt"), oracle.Table("testdata/jinja_errors.txt"), oracle.Table("../render/testdata/salt.txt")) {
		f.Add(seed)
	}
	inMemory := maps.Clone(filters.Salt())
	for _, name := range []string{"file_hashsum", "is_empty", "is_text_file", "is_bin_file", "list_files", "which", "get_uid"} {
		delete(inMemory, name)
	}
	f.Fuzz(func(t *testing.T, source string) {
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Millisecond)
		defer cancel()
		output, err := plainJinja(ctx, source, syntax.Options{}, inMemory)
		failure, located := errors.AsType[*jinja.Error](err)
		if err != nil && (!located || failure.Line < 1 || errors.Is(err, jinja.ErrInternal)) {
			t.Fatal(err)
		}
		if len(output) > object.MaxTextBytes {
			t.Fatalf("the output has %d bytes", len(output))
		}
		if strings.Contains(source, "endraw") || strings.Contains(source, "\r") {
			return
		}
		if !strings.Contains(source, "{") && output != strings.TrimSuffix(source, "\n") {
			t.Fatalf("plain text became %q (%v)", output, err)
		}
		if raw, err := plainJinja(t.Context(), "{% raw %}<"+source+">{% endraw %}", syntax.Options{}, inMemory); raw != "<"+source+">" {
			t.Fatalf("raw text became %q (%v)", raw, err)
		}
	})
}
