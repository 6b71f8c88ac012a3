package saltcmd

import (
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/saltsim/saltsim/implementation/internal/localclient"
	"github.com/saltsim/saltsim/implementation/internal/tools/cli/command"
	"github.com/saltsim/saltsim/implementation/value"
)

var targetTypes = []struct{ flag, shorthand, usage string }{
	{"pcre", "E", "the target is a regular expression over ids"},
	{"list", "L", "the target lists ids, separated by commas or spaces"},
	{"grain", "G", "the target is a grain and a glob, such as os:Deb*"},
	{"grain-pcre", "P", "the target is a grain and a regular expression"},
	{"nodegroup", "N", "the target is one of the master's nodegroups"},
	{"pillar", "I", "the target is a pillar key and a glob"},
	{"pillar-pcre", "J", "the target is a pillar key and a regular expression"},
	{"ipcidr", "S", "the target is an address or a subnet"},
	{"compound", "C", "the target combines others, such as 'G@os:Debian and not db*'"},
	{"range", "R", "not available: range servers are not supported"},
}

// targeting holds the flags that salt and salt-cp share: whom to ask and how long to wait.
type targeting struct {
	inv       *command.Invocation
	delimiter string
	timeout   float64
}

// declareTargeting leaves out the shorthands that a tool uses for something else.
func declareTargeting(inv *command.Invocation, taken ...string) *targeting {
	t := &targeting{inv: inv}
	for _, kind := range targetTypes {
		if slices.Contains(taken, kind.shorthand) {
			kind.shorthand = ""
		}
		inv.Flags.BoolP(kind.flag, kind.shorthand, false, kind.usage)
	}
	inv.Flags.StringVar(&t.delimiter, "delimiter", ":", "`text` between the keys of a grain or pillar target")
	inv.Flags.Float64VarP(&t.timeout, "timeout", "t", 0, "`seconds` to wait before asking late minions if they are still at work")
	return t
}

// job returns a job, still without a function, for a target from the command line.
func (t *targeting) job(target string) (localclient.Job, error) {
	job := localclient.Job{Target: target, Timeout: seconds(t.timeout), Options: value.NewMap("delimiter", t.delimiter)}
	for _, kind := range targetTypes {
		if !t.inv.Given(kind.flag) {
			continue
		}
		if job.TargetType != "" {
			return job, command.Usagef("--%s cannot be combined with another kind of target", kind.flag)
		}
		job.TargetType = strings.ReplaceAll(kind.flag, "-", "_")
	}
	switch job.TargetType {
	case "range":
		return job, command.Usagef("range targets are not available")
	case "list":
		job.Target = value.From(strings.FieldsFunc(target, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }))
	}
	return job, nil
}

func seconds(count float64) time.Duration { return time.Duration(count * float64(time.Second)) }
