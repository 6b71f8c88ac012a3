package conformance

import (
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"

	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
)

// Called holds the functions that cases call by name and whose answers they check. A function that is only
// mentioned, or that a template or another function reaches, is not among them.
type Called struct {
	Functions, States, Runners, Wheel []string
}

// singleState matches the arguments of state.single. Alone, a state has no requisite that could keep it from running.
var singleState = regexp.MustCompile(`^'(\w+\.\w+)'`)

// CalledBy reads the cases that the globs match.
func CalledBy(globs ...string) (called Called) {
	GinkgoHelper()
	for _, path := range must(find(globs)) {
		for _, s := range must(load(path)).steps {
			called.add(s)
		}
	}
	return called
}

func (c *Called) add(s step) {
	list := map[string]*[]string{
		"calls": &c.Functions, "salt-call": &c.Functions, "runners": &c.Runners, "salt-run": &c.Runners, "wheel": &c.Wheel,
	}[s.kind]
	if list != nil && s.want != nil {
		words := must(subprocess.SplitWords(s.text))
		// A run that fails may have stopped short of the function, unless the failure is what it was told to say.
		if s.want.status == 0 || s.want.kind == "mentions" && slices.Contains(words[1:], strings.TrimSpace(s.want.text)) {
			*list = append(*list, words[0])
		}
		if s.want.status == 0 && words[0] == "state.orchestrate_single" {
			c.States = append(c.States, words[1])
		}
	}
	for _, call := range s.calls {
		*list = append(*list, call.function)
		state := singleState.FindStringSubmatch(call.rest)
		if call.function == "state.single" && state != nil {
			c.States = append(c.States, state[1])
		}
	}
}

// Missing returns the names that are not among the called ones.
func Missing(names, called []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(called, name) })
}
