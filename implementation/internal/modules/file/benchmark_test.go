package file_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/minion"
)

// BenchmarkUnchangedRun applies 200 templated files, each from a source of its own, that are already right.
func BenchmarkUnchangedRun(b *testing.B) {
	dir := b.TempDir()
	files := map[string]string{
		"minion": fmt.Sprintf("id: box\nfile_client: local\nroot_dir: %s\nfile_roots: {base: [%[1]s]}\n", dir),
		"s.sls": "{% for i in range(200) %}\n" + dir + "/out/{{ i }}: {file.managed: [source: 'salt://{{ i }}.j2', template: jinja, " +
			"mode: 644, makedirs: True, context: {i: {{ i }}}]}\n{% endfor %}",
	}
	for i := range 200 {
		files[fmt.Sprint(i, ".j2")] = fmt.Sprint("# ", i, " {{ grains.id }} {% for j in range(5) %}{{ i + j }} {% endfor %}\n")
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			b.Fatal(err)
		}
	}
	settings, err := config.LoadMinion(filepath.Join(dir, "minion"))
	if err != nil {
		b.Fatal(err)
	}
	caller, err := minion.NewCaller(b.Context(), settings, minion.Parts{})
	if err != nil {
		b.Fatal(err)
	}
	defer caller.Close()
	apply := func() {
		env := caller.Env()
		if results, err := env.Call(b.Context(), "state.apply", function.Positional("s")); err != nil || env.Retcode() != 0 {
			b.Fatal(results, err)
		}
	}
	apply()
	for b.Loop() {
		apply()
	}
}
