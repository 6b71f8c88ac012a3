package modules_test

import (
	"flag"
	"fmt"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/modules"
	"github.com/saltsim/saltsim/implementation/internal/modules/sys"
)

const referencePath = "../../../docs/saltgo/functions.md"

var updateReference = flag.Bool("update", false, "rewrite docs/saltgo/functions.md")

const referenceHead = `# Functions

Every execution and state function that saltgo has. Any other name is answered with "is not available", unless a
Python extension provides it. ` + "`salt-call sys.doc NAME`" + ` and ` + "`sys.state_doc NAME`" + ` show a function's parameters.

Generated from the registries by ` + "`go test ./implementation/internal/modules -ginkgo.focus functions.md -update`" + `.
`

func referenceSection(title string, entries []sys.Entry) string {
	var text strings.Builder
	fmt.Fprintf(&text, "\n## %s (%d)\n\n| Function | What it does |\n|---|---|\n", title, len(entries))
	for _, entry := range entries {
		summary, _, _ := strings.Cut(entry.Doc, "\n")
		fmt.Fprintf(&text, "| `%s` | %s |\n", entry.Name, strings.ReplaceAll(summary, "|", `\|`))
	}
	return text.String()
}

// lookupSection puts the mark of each function that only looks things up where a review sees it.
func lookupSection() string {
	text := "\n## Functions that only look things up\n\nThese use nothing but their arguments and the minion's grains, pillar and options, " +
		"so virtual minions really run them.\n"
	module := ""
	for _, f := range modules.NewRegistry().All() {
		if !f.IsLookup() {
			continue
		}
		if f.Module() != module {
			text, module = text+"\n-", f.Module()
		}
		text += " `" + f.Name + "`"
	}
	return text + "\n"
}

var _ = Describe("The registries", func() {
	It("are what docs/saltgo/functions.md lists", func() {
		page := referenceHead + referenceSection("Execution functions", sys.Describe(modules.NewRegistry())) +
			referenceSection("State functions", sys.Describe(modules.NewStates())) + lookupSection()
		if *updateReference {
			Expect(os.WriteFile(referencePath, []byte(page), 0o644)).To(Succeed())
		}
		Expect(os.ReadFile(referencePath)).To(BeEquivalentTo(page), "the page says how to generate it again")
	})

	It("hold only functions with a doc line and well-formed parameters", func() {
		for _, entry := range append(sys.Describe(modules.NewRegistry()), sys.Describe(modules.NewStates())...) {
			Expect(entry.Doc).To(HaveSuffix("."), entry.Name)
			seen := map[string]bool{}
			for _, param := range entry.Signature().Params {
				Expect(seen).NotTo(HaveKey(param.Name), entry.Name)
				seen[param.Name] = true
			}
		}
	})
})
