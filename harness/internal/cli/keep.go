package cli

import (
	"context"
	"fmt"

	"github.com/saltsim/saltsim/harness/internal/run"
	"github.com/saltsim/saltsim/harness/internal/run/shell"
	"github.com/saltsim/saltsim/harness/internal/site"
	"github.com/saltsim/saltsim/reports/x/result"
)

// keepSite has the runner hold the site after the steps, and returns the context to play with. The Ctrl-C that ends
// the hold does not end that context, so the site shuts down in order and the run keeps its verdict.
func keepSite(ctx context.Context, r *run.Runner, bug run.Bug, progress *progress) (context.Context, func()) {
	playing, interrupt := context.WithCancel(context.WithoutCancel(ctx))
	detach := context.AfterFunc(ctx, interrupt)
	r.Hold = func(holding context.Context, s *site.Site) {
		detach()
		progress.clear()
		if c := r.SymptomSoFar(bug); c.Verdict == result.Fail {
			fmt.Printf("%s\n\n", result.Plain(c.Name+" has failed: "+c.Message))
		}
		examples, err := s.Examples(holding)
		if err != nil {
			progress.say("cannot keep the site: %v", err)
			return
		}
		fmt.Println("The site stays up until Ctrl-C. From another terminal:")
		for _, command := range examples {
			fmt.Println("  " + result.Plain(shell.Line(command...)))
		}
		fmt.Println()
		<-ctx.Done()
	}
	return playing, interrupt
}
