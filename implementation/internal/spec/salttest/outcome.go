package salttest

import (
	"encoding/json"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
)

// Outcome is the result of one state.
type Outcome struct {
	ID      string `json:"__id__"`
	Result  any
	Comment string
	Changes json.RawMessage
}

// OutcomesOf reads the JSON output of a state run on one minion, by ID.
func OutcomesOf(output string) map[string]Outcome {
	GinkgoHelper()
	var byMinion map[string]map[string]Outcome
	Expect(json.Unmarshal([]byte(output), &byMinion)).To(Succeed(), output)
	byID := map[string]Outcome{}
	for _, byTag := range byMinion {
		for _, o := range byTag {
			byID[o.ID] = o
		}
	}
	return byID
}

// EndAs matches a state's result, its comment (a text or a matcher) and its changes as JSON.
func EndAs(result, comment any, changes string) types.GomegaMatcher {
	if result == nil {
		result = BeNil()
	}
	return SatisfyAll(HaveField("Result", result), HaveField("Comment", comment),
		WithTransform(func(o Outcome) string { return string(o.Changes) }, MatchJSON(changes)))
}

// FailWith matches a state that changed nothing, and failed with a comment that holds the text.
func FailWith(text string) types.GomegaMatcher { return EndAs(false, ContainSubstring(text), "{}") }
