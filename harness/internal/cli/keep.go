package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/saltsim/saltsim/harness/internal/catalog"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/reports/x/result"
)

// keepSite has the runner hold the site after the steps, and returns the context to play with. The Ctrl-C that ends
// the hold does not end that context, so the site shuts down in order and the run keeps its verdict.
func (r *runner) keepSite(ctx context.Context, t trial, telling []string) (context.Context, func()) {
	playing, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, interrupt)
	r.hold = func(holding context.Context, s *site.Site) {
		detach()
		r.progress.clear()
		if c := r.symptomSoFar(t, telling); c.Verdict == result.Fail {
			fmt.Printf("%s\n\n", result.Plain(c.Name+" has failed: "+c.Message))
		}
		examples, err := s.Examples(holding)
		if err != nil {
			r.progress.say("cannot keep the site: %v", err)
			return
		}
		fmt.Println("The site stays up until Ctrl-C. From another terminal:")
		for _, command := range examples {
			fmt.Println("  " + result.Plain(shellLine(command...)))
		}
		fmt.Println()
		<-ctx.Done()
	}
	return playing, interrupt
}

// symptomSoFar is only a preview, so a record that cannot be read gives none.
func (r *runner) symptomSoFar(t trial, telling []string) (none result.Check) {
	file, err := os.Open(filepath.Join(r.out, t.folder(t.transports[0]), record.FileName))
	if err != nil {
		return none
	}
	defer file.Close()
	soFar, err := record.Open(file)
	if err != nil {
		return none
	}
	outcome, err := catalog.Judge(soFar)
	if err != nil {
		return none
	}
	return symptom(outcome, telling)
}
