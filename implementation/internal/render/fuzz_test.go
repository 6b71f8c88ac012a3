package render_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/jinja"
	"github.com/saltsim/saltsim/implementation/internal/jinja/filters"
	"github.com/saltsim/saltsim/implementation/internal/jinja/syntax"
	"github.com/saltsim/saltsim/implementation/internal/pillar"
	"github.com/saltsim/saltsim/implementation/internal/pyval"
	"github.com/saltsim/saltsim/implementation/internal/yamldoc"
	"github.com/saltsim/saltsim/implementation/value"
)

// FuzzJinja checks that any text renders or fails with a line, and never through a fault in the engine.
func FuzzJinja(f *testing.F) {
	for _, seed := range slices.Concat(table("jinja.txt"), table("jinja_errors.txt"), table("salt.txt")) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, source string) {
		for _, readsDisk := range []string{"list_files", "file_hashsum"} {
			if strings.Contains(source, readsDisk) {
				return
			}
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := plainJinja(ctx, source, syntax.Options{}, filters.Salt())
		failure, located := errors.AsType[*jinja.Error](err)
		if err != nil && (!located || failure.Line < 1 || errors.Is(err, jinja.ErrInternal)) {
			t.Fatal(err)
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
	compiler := pillar.New(pillar.Settings{Opts: value.NewMap("pillar_roots", value.NewMap("base", []any{root}))})
	b.ReportAllocs()
	for i := int64(0); b.Loop(); i++ {
		got := compiler.Compile(b.Context(), pillar.Request{MinionID: "web" + pyval.Str(i), Grains: value.NewMap("os", "Debian")})
		if got.Len() != 102 {
			b.Fatal(got)
		}
	}
}
