package pillar_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/sls/pillar"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/value"
)

// BenchmarkPillar compiles a top file, a shared file of 100 keys and a templated one for ever new minions.
func BenchmarkPillar(b *testing.B) {
	shared := value.NewMap()
	for i := range int64(100) {
		shared.Set("key"+pyval.Str(i), value.NewMap("port", i, "hosts", []any{"a", "b"}))
	}
	root := b.TempDir()
	for name, content := range (fixture.Files{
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
