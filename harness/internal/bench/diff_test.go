package bench

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// The site of BenchmarkDiff.
const (
	diffKinds      = 10
	minionsPerKind = 300
	// Four states for each n.
	statesOfKind = `{%% for n in range(50) %%}
/srv/%[1]s/{{ n }}: file.directory
/srv/%[1]s/{{ n }}/conf: {file.managed: [{source: 'salt://conf'}, {template: jinja}, {require: [{file: /srv/%[1]s/{{ n }} }]}]}
%[1]s-{{ n }}: group.present
run-{{ n }}: {cmd.run: [{name: echo {{ n }} }, {onchanges: [{file: /srv/%[1]s/{{ n }}/conf}]}]}
{%% endfor %%}
`
)

// BenchmarkDiff takes 3,000 minions of ten kinds, with 200 states each, from the Salt in SALTSIM_SALT to that in
// SALTSIM_NEXT_SALT. Either is saltgo if it is not set.
func BenchmarkDiff(b *testing.B) {
	files := map[string]string{
		"master": "{file_roots: {base: [salt]}, pillar_roots: {base: [pillar]}}", "salt/top.sls": "base:\n", "pillar/top.sls": "base:\n",
		"salt/conf": "# {{ name }} of {{ grains.id }}, by Salt {{ grains.saltversion }}\nlogin {{ pillar.login }}\n",
	}
	for i := range diffKinds {
		kind := fmt.Sprintf("kind%c", 'a'+i)
		files["salt/top.sls"] += fmt.Sprintf("  'role:%s': [{match: grain}, %[1]s]\n", kind)
		files["pillar/top.sls"] += fmt.Sprintf("  '%s*': [%[1]s]\n", kind)
		files["salt/"+kind+".sls"], files["pillar/"+kind+".sls"] = fmt.Sprintf(statesOfKind, kind), "login: secret-of-"+kind
		for n := range minionsPerKind {
			files["grains"] += fmt.Sprintf("%s%03d.example.com: {role: %[1]s, os: Debian, os_family: Debian}\n", kind, n)
		}
	}
	dir := b.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			b.Fatal(err)
		}
	}
	for b.Loop() {
		cmd := exec.Command(built(b, "saltsim"), "diff", "--site", ".", "--grains", "grains",
			"--target", cmp.Or(os.Getenv("SALTSIM_SALT"), "go"), "--target", cmp.Or(os.Getenv("SALTSIM_NEXT_SALT"), "go"))
		cmd.Dir = dir
		// Two releases differ in every file, so each kind is compiled twice on each side.
		if printed, err := cmd.CombinedOutput(); err != nil && cmd.ProcessState.ExitCode() != 1 {
			b.Fatalf("%v\n%s", err, printed)
		}
	}
}
