// Package publish writes the record and the logs of a play so that they are safe to publish, and are judged as the
// real ones would be. The record with the real values stays in a file that has no name.
package publish

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/harness/internal/host/pillar"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltyaml"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/redact"
)

const pillarTree = "pillar/"

// Play is what a play is known to involve before it starts.
type Play struct {
	// Header has the scenario's own text, and Scenario is what that says.
	Header   record.Header
	Scenario *scenario.Scenario
	// Trees are the files that are served beside the scenario's own.
	Trees map[string]scenario.File
	// Options is the text of those of a user's site, Secrets are the passwords in it, and Public is what saltsim says of it.
	Options         string
	Secrets, Public []string
}

// survey is what a play's description tells of where pillar may come from, and of what is public.
type survey struct {
	Play
	// filled is the scenario's YAML with its parameters filled in.
	filled *yaml.Node
	// setup is the text that sets the site up and drives it, and pillar and states that of the two trees.
	setup, pillar, states string
	paths                 []string
}

func surveyOf(play Play) survey {
	s := survey{Play: play, filled: scenario.Filled(scenario.Tree([]byte(play.Header.Source), play.Header.Params))}
	described, _ := yaml.Marshal([]*yaml.Node{scenario.Field(s.filled, "nodes"), scenario.Field(s.filled, "steps")}) // It came from YAML.
	setup, pillar, states := []string{string(described), play.Options}, []string{}, []string{}
	for _, files := range append(play.Scenario.TreeFiles(), play.Trees) {
		for path, file := range files {
			s.paths = append(s.paths, path)
			if strings.HasPrefix(path, pillarTree) {
				pillar = append(pillar, textOf(file), "")
			} else if strings.HasSuffix(path, ".sls") || strings.HasSuffix(path, ".py") {
				states = append(states, textOf(file))
			}
		}
	}
	for _, node := range play.Scenario.Nodes {
		for path, file := range node.Files {
			setup = append(setup, path, textOf(file))
		}
	}
	s.setup, s.pillar, s.states = strings.Join(setup, "\n"), strings.Join(pillar, "\n"), strings.Join(states, "\n")
	return s
}

func textOf(file scenario.File) string {
	// The scenario of a record has not been loaded.
	if file.Text != nil {
		return *file.Text
	} else if file.YAML != nil {
		return saltyaml.Dump(file.YAML.Value)
	}
	return file.Content
}

var (
	otherSource = regexp.MustCompile(`ext_pillar|pillar[_-]root|pillar/`)
	template    = regexp.MustCompile(`\{[{%]|(?m)^#!`)
	cacheIsOff  = regexp.MustCompile(`minion_data_cache["']?\s*:\s*(?i:false|no|off|0)\b`)
	masterless  = regexp.MustCompile(`--(?:local|pillar-root|file-root)\b|master_type["']?\s*:\s*["']?disable|file_client["']?\s*:\s*["']?local|salt-ssh`)
)

// hasSource reports whether a master has anything to compile a pillar from.
func (s survey) hasSource() bool { return s.pillar != "" || otherSource.MatchString(s.setup) }

// mayHavePillar errs towards yes. A plan's master has a sample pillar, or is someone's own.
func (s survey) mayHavePillar() bool {
	return s.hasSource() || s.Scenario.Needs.SumsOnly || strings.Contains(s.setup, "pillar") || strings.Contains(s.states, "pillar")
}

// public is the knowledge of a play with no values in it.
func (s survey) public() redact.Knowledge {
	k := redact.Knowledge{Names: append([]string{s.Scenario.Name}, s.Public...), Named: named(s.filled), Words: s.paths}
	for name := range s.Scenario.Nodes {
		k.Names = append(k.Names, name)
	}
	for _, step := range s.Scenario.AllSteps() {
		k.Names = append(k.Names, step.Name)
	}
	for _, c := range s.Scenario.Checks {
		k.Names = append(k.Names, c.Name)
	}
	for _, step := range scenario.StepNodes(s.filled) {
		for _, action := range step.Content {
			k.Names = append(k.Names, scenario.Field(action, "fun").Value)
		}
	}
	// The words of the summary and of state files are public, unless the pillar's sources have them or may read them.
	private := map[string]bool{}
	for _, word := range redact.Words(s.pillar + "\n" + privateText(s.filled)) {
		private[word] = true
	}
	public := s.Scenario.Summary
	if !otherSource.MatchString(s.setup) || !strings.Contains(s.setup, "srv/salt") {
		public += "\n" + s.states
	}
	k.Words = slices.Concat(k.Words, slices.DeleteFunc(redact.Words(public), func(word string) bool { return private[word] }))
	return k
}

// Named lists the text of a record's checks, which is test data.
func Named(header record.Header) []string {
	tree := scenario.Tree([]byte(header.Source), header.Params)
	if tree == nil {
		return nil
	}
	return named(scenario.Filled(tree))
}

// named includes the patterns that steps wait for, since checks judge by them.
func named(filled *yaml.Node) []string {
	var texts []string
	for _, c := range scenario.Field(filled, "checks").Content {
		texts = appendExpected(texts, c)
	}
	for _, step := range scenario.StepNodes(filled) {
		texts = appendScalars(texts, scenario.Field(step, "until"))
		texts = appendExpected(texts, &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{}, scenario.Field(step, "wait")}})
	}
	return texts
}

// appendExpected takes the values of a check's fields, and not the fields' names.
func appendExpected(texts []string, check *yaml.Node) []string {
	for kind := range slices.Chunk(check.Content, 2) {
		for i, field := range kind[1].Content {
			if kind[1].Kind != yaml.MappingNode || i%2 == 1 {
				texts = appendScalars(texts, field)
			}
		}
	}
	return texts
}

func appendScalars(texts []string, node *yaml.Node) []string {
	if node.Kind == yaml.ScalarNode {
		return append(texts, node.Value)
	}
	for _, child := range node.Content {
		texts = appendScalars(texts, child)
	}
	return texts
}

// findings adds to what the hosts found the pillar that steps pass to jobs, and that commands fetched.
func (s survey) findings(found pillar.Findings, entries record.Entries) pillar.Findings {
	var learner pillar.Learner
	learner.Merge(found)
	for _, part := range []string{"nodes", "steps"} {
		text, _ := yaml.Marshal(scenario.Field(s.filled, part)) // It came from YAML.
		data, _ := saltyaml.Load(text, part)                    // The scenario has been read by the same rules.
		learner.Arguments(data)
	}
	for _, entry := range entries.Of(record.Operations) {
		if op := entry.Operation; slices.ContainsFunc(strings.Fields(op.Command), pillar.Reads) {
			answer, _ := value.ParseJSON(op.Result) // No result has no values.
			learner.Answer(answer)
		}
	}
	return learner.Findings()
}

// doubt says why the site may have had values that were not found, if it may.
func (s survey) doubt(found pillar.Findings, entries record.Entries) string {
	hasReal := len(s.Scenario.NodesWith(scenario.Minion)) > 0
	switch {
	case strings.Contains(s.setup, "pillar_enc"):
		return "a minion decrypts a pillar argument"
	case found.Unanswered != "" && s.mayHavePillar():
		return "the host of " + found.Unanswered + " was lost, with what it had seen of the pillar"
	case found.Lost != "" || !s.hasSource() && len(found.Stored) == 0:
		return found.Lost
	case masterless.MatchString(s.setup):
		return "a minion compiles its own pillar"
	case strings.Contains(s.setup, "state.orch"):
		return pillar.OnMaster
	case hasReal && cacheIsOff.MatchString(s.setup):
		return "the master keeps no minion data cache"
	case hasReal && found.Overridden && s.computes() && !cachedWithArguments(found):
		return "the master does not cache the pillar of a job that has a pillar argument"
	}
	for _, entry := range entries.Of(record.Readies) {
		if ready := entry.Ready; !ready.Virtual && !slices.Contains(found.Cached, ready.Minion) && s.Scenario.Nodes[ready.Minion].Role != scenario.Syndic {
			return "the pillar of " + ready.Minion + " is not in the master's minion data cache"
		}
	}
	for range entries.Of(record.Operations) {
		if len(found.Values) == 0 {
			return cmp.Or(found.Doubt, "no minion was given any of the pillar")
		}
		break
	}
	return found.Doubt
}

// computes reports whether two compilations of one minion's pillar may differ.
func (s survey) computes() bool {
	return template.MatchString(s.pillar) || otherSource.MatchString(s.setup)
}

func cachedWithArguments(found pillar.Findings) bool {
	missing := func(given string) bool { return !slices.Contains(found.Stored, given) }
	return found.CachesAll || len(found.Given) > 0 && !slices.ContainsFunc(found.Given, missing)
}
