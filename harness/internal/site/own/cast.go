package own

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/sim/x/document"
	"github.com/saltsim/saltsim/sim/x/fleet"
)

// Cast says which of a site's minions play a scenario's.
type Cast struct {
	// Text is the scenario with its real minions under the site's ids.
	Text []byte
	// Real has them by their names in that text, and Virtual those of each fleet.
	Real    map[string]Member
	Virtual map[string][]fleet.Member
}

// nodeKeys are those under which a scenario names a node, and nothing else by that name.
var nodeKeys = []string{"node", "nodes", "tgt", "exits", "start", "stop", "restart", "kill", "pause"}

// labelKeys name steps, checks and the like, whatever words they use.
var labelKeys = []string{"name", "summary", "tags", "upstream", "waive", "defects", "role", "step", "as", "since", "look-up"}

// Cast gives the site's grains to all of a scenario's minions, and its ids to those that the scenario does not know by
// theirs. loaded is what the text says under the settings.
func (s *Site) Cast(text []byte, settings map[string]string, loaded *scenario.Scenario) (Cast, error) {
	cast := Cast{Text: text, Real: map[string]Member{}, Virtual: map[string][]fleet.Member{}}
	if len(s.Roster.Members) == 0 {
		return cast, nil
	}
	tree, dealer := scenario.Tree(text, settings), newDealer(s.Roster.Members)
	uses := usesIn(tree, loaded)
	for name := range loaded.Nodes {
		dealer.take(name)
	}
	renamed := cast.castReal(s.Roster, dealer, loaded.NodesWith(scenario.Minion), uses)
	for _, node := range loaded.NodesWith(scenario.Fleet) {
		if err := cast.castFleet(dealer, node, uses); err != nil {
			return cast, err
		}
	}
	if len(renamed) == 0 {
		return cast, nil
	}
	for _, reference := range uses.references {
		if id := renamed[reference.Value]; id != "" {
			reference.SetString(id)
		}
	}
	rename(scenario.Field(tree, "nodes"), loaded, renamed)
	var err error
	cast.Text, err = yaml.Marshal(tree)
	return cast, err
}

// castReal returns the new ids by the nodes' names.
func (c Cast) castReal(roster Roster, dealer *dealer, nodes []scenario.Node, uses uses) map[string]string {
	renamed := map[string]string{}
	give := func(node scenario.Node, member Member) {
		if uses.has(node.Name) || node.Option("grains") != nil || !scenario.IsName(member.ID) {
			member = member.As(node.Name)
		} else {
			renamed[node.Name] = member.ID
		}
		c.Real[member.ID] = member
	}
	var others []scenario.Node
	for _, node := range nodes {
		// A node named web, or one of `web: {count: 3}`, is one of the site's web servers.
		kind := strings.TrimRight(node.Name, "-0123456789")
		alike := slices.IndexFunc(dealer.left, func(m Member) bool { return len(kind) > 1 && strings.HasPrefix(m.ID, kind) })
		if own := roster.Find(node.Name); own != nil {
			c.Real[node.Name] = *own
		} else if alike >= 0 {
			member := dealer.left[alike]
			dealer.take(member.ID)
			give(node, member)
		} else {
			others = append(others, node)
		}
	}
	for i, member := range dealer.deal(len(others)) {
		give(others[i], member)
	}
	return renamed
}

func (c Cast) castFleet(dealer *dealer, node scenario.Node, uses uses) error {
	keepsIDs := uses.has(fleet.ID(node.Prefix, 1)) || slices.ContainsFunc(uses.texts, func(text string) bool { return strings.Contains(text, node.Prefix) })
	for i, member := range spread(dealer.deal(*node.Virtual)) {
		if keepsIDs {
			member = member.As(fleet.ID(node.Prefix, i+1))
		}
		packed, err := value.Pack(member.Grains, value.Modern)
		if err != nil {
			return fmt.Errorf("the grains of %s: %w", member.ID, err)
		}
		if keepsIDs {
			member.ID = ""
		}
		c.Virtual[node.Name] = append(c.Virtual[node.Name], fleet.Member{ID: member.ID, Grains: packed})
	}
	return nil
}

// uses are the places of a scenario that may name a minion.
type uses struct {
	// references name a node, and can follow it to another name. texts are all else.
	references []*yaml.Node
	texts      []string
}

func usesIn(tree *yaml.Node, loaded *scenario.Scenario) (u uses) {
	var visit func(key string, node *yaml.Node)
	visit = func(key string, node *yaml.Node) {
		_, isNode := loaded.Nodes[node.Value]
		switch {
		case node.Kind == yaml.ScalarNode && isNode && slices.Contains(nodeKeys, key):
			u.references = append(u.references, node)
		case node.Kind == yaml.ScalarNode && slices.Contains(labelKeys, key), key == "upstream", key == "waive", key == "defects":
		case node.Kind == yaml.ScalarNode:
			u.texts = append(u.texts, node.Value)
		case node.Kind == yaml.SequenceNode:
			for _, item := range node.Content {
				visit(key, item)
			}
		default:
			for pair := range slices.Chunk(node.Content, 2) {
				if node != scenario.Field(tree, "nodes") {
					u.texts = append(u.texts, pair[0].Value)
				}
				visit(pair[0].Value, pair[1])
			}
		}
	}
	visit("", tree)
	for _, files := range append(loaded.TreeFiles(), loaded.NodeFiles()...) {
		for _, file := range files {
			if file.Fixture != nil {
				u.texts = append(u.texts, file.Content)
			}
		}
	}
	return u
}

// has reports whether any text may stand for an id: by having it as a word, or by matching it as a glob.
func (u uses) has(id string) bool {
	// A count's minions are often targeted together.
	word := regexp.MustCompile(`\b` + regexp.QuoteMeta(regexp.MustCompile(`-\d+$`).ReplaceAllString(id, "")) + `\b`)
	return slices.ContainsFunc(u.texts, func(text string) bool {
		return word.MatchString(text) || len(text) < 100 && strings.Trim(text, "*") != "" && pattern.Glob(text, id)
	})
}

// rename gives nodes their new names, and writes out those that have a count.
func rename(nodes *yaml.Node, loaded *scenario.Scenario, renamed map[string]string) {
	var content []*yaml.Node
	for pair := range slices.Chunk(nodes.Content, 2) {
		names := []string{pair[0].Value}
		if _, single := loaded.Nodes[names[0]]; !single {
			names = nil
			for i := 1; ; i++ {
				name := fmt.Sprintf("%s-%d", pair[0].Value, i)
				if _, isNode := loaded.Nodes[name]; !isNode || document.Lookup(nodes, name) != nil {
					break
				}
				names = append(names, name)
			}
		}
		for _, name := range names {
			key, node := &yaml.Node{}, pair[1]
			if key.SetString(cmp.Or(renamed[name], name)); loaded.Nodes[name].Role == scenario.Minion {
				node = document.Encode(map[string]scenario.Role{"role": scenario.Minion})
				node.Content = append(node.Content, document.Without(pair[1], "role", "count").Content...)
			}
			content = append(content, key, node)
		}
	}
	nodes.Content, nodes.Style = content, 0
}
