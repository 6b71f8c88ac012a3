package render_test

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/filters"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/object"
	"github.com/saltsim/saltsim/implementation/internal/sls/jinja/syntax"
	"github.com/saltsim/saltsim/implementation/internal/sls/pillar"
	"github.com/saltsim/saltsim/implementation/value"
)

// FuzzJinja checks that any text renders within the size limit or fails with a line, never through a fault in the
// engine, and that text without tags, or within raw, comes out as it went in. It has no Salt functions and no files.
func FuzzJinja(f *testing.F) {
	for _, seed := range slices.Concat(table("jinja.txt"), table("jinja_errors.txt"), table("salt.txt")) {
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

// FuzzYAML checks that any text loads or fails with a line, and that what loads survives being written.
func FuzzYAML(f *testing.F) {
	for _, template := range table("salt.txt") {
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

// BenchmarkPillar compiles a top file, a shared file of 100 keys and a templated one for ever new minions.
func BenchmarkPillar(b *testing.B) {
	shared := value.NewMap()
	for i := range int64(100) {
		shared.Set("key"+pyval.Str(i), value.NewMap("port", i, "hosts", []any{"a", "b"}))
	}
	root := b.TempDir()
	for name, content := range (files{
		"top.sls":    "base:\n  '*': [shared]\n  'G@os:Debian and not db*': [own]\n",
		"shared.sls": yamldoc.Dump(shared, yamldoc.DumpOptions{}),
		"own.sls":    "host: {{ opts.id }}\nusers:\n{% for i in range(10) %}  u{{ i }}: {shell: {{ grains.os | lower }}}\n{% endfor %}",
	}) {
		if err := os.WriteFile(filepath.Join(root, name), []byte(content), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	compiler := pillar.New(pillar.Settings{Config: &config.Daemon{Pillar: config.Pillar{PillarRoots: config.Roots{{Env: "base", Patterns: []string{root}}}}}})
	b.ReportAllocs()
	for i := int64(0); b.Loop(); i++ {
		got := compiler.Compile(b.Context(), pillar.Request{MinionID: "web" + pyval.Str(i), Grains: value.NewMap("os", "Debian")})
		if got.Len() != 102 {
			b.Fatal(got)
		}
	}
}
