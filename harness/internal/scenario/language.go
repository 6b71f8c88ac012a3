package scenario

import (
	"reflect"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/sim/x/document"
)

// SchemaTitle tells a schema that saltsim wrote from any other.
const SchemaTitle = "saltsim scenario"

const whatItIs = "a scenario: a mapping with format, name, nodes, steps and checks"

// retiredDefects are no longer seeded, but stored files and records name them and must still open.
var retiredDefects = []string{"api-memory-grows-per-request", "incomplete-login-ties-up-api"}

// Language is the kinds that a scenario may use.
type Language struct {
	Actions    []Action
	Faults     []Fault
	Conditions []Condition
	Standard   []StandardCheck
}

func (l Language) families() document.Families {
	families := document.Families{}
	document.Add(families, l.Actions)
	document.Add(families, l.Faults)
	document.Add(families, l.Conditions)
	return families
}

// Read parses a scenario with some of its parameters overridden, and adds all that is wrong with it to the problems.
// It leaves fixtures unread. The scenario is nil if the text is not one at all.
func (l Language) Read(text []byte, overrides map[string]string, problems *document.Problems) *Scenario {
	return l.ReadTree(document.Parse(text, whatItIs, problems), overrides, problems)
}

// ReadTree is Read for YAML that has been parsed, which it changes.
func (l Language) ReadTree(root *yaml.Node, overrides map[string]string, problems *document.Problems) *Scenario {
	if root == nil || !document.HasFormat(root, Format, problems) {
		return nil
	}
	if root = substitute(root, parameters(root, overrides, problems), problems); root == nil {
		return nil
	}
	s := &Scenario{}
	document.Decoder{Problems: problems, Families: l.families()}.Decode(root, s, "scenario")
	s.Defects = slices.DeleteFunc(s.Defects, func(d Defect) bool { return slices.Contains(retiredDefects, d.Name) })
	s.applyDefaults(problems)
	s.gatherNeeds(l.Standard)
	(&Validator{Scenario: s, problems: problems}).validate(l.Standard)
	return s
}

// ReadPart decodes a Scenario, a Step or a Check as it is written, so that it can be built on in Go. $name stands for
// one of its own parameters, or of those given. It is validated only when the whole is read.
func (l Language) ReadPart(text string, params map[string]Data, part any) error {
	problems := &document.Problems{}
	root := document.Parse([]byte(text), "a YAML mapping", problems)
	if root == nil {
		return problems
	}
	known := parameters(root, nil, problems)
	for name, param := range params {
		known[name] = document.Encode(param)
	}
	if s, isScenario := part.(*Scenario); isScenario {
		// What is required may have been filled in already.
		given := document.Encode(s)
		for i := 0; i < len(given.Content); i += 2 {
			if key := given.Content[i].Value; document.Lookup(root, key) == nil && key != "nodes" {
				root.Content = append(root.Content, given.Content[i:i+2]...)
			}
		}
	}
	if root = substitute(root, known, problems); root != nil {
		document.Decoder{Problems: problems, Families: l.families()}.Decode(root, part, "it")
	}
	return problems.Err()
}

// Schema is a JSON Schema of scenario files. What lies between the parts of a file, such as whether a check's step
// exists, is left to the validator.
func (l Language) Schema() ([]byte, error) {
	return document.Schema(reflect.TypeFor[Scenario](), l.families(), SchemaTitle, Format)
}
