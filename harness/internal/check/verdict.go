package check

import (
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/reports/x/result"
)

func pass(format string, args ...any) result.Check { return verdict(result.Pass, format, args...) }

func fail(format string, args ...any) result.Check { return verdict(result.Fail, format, args...) }

func inconclusive(format string, args ...any) result.Check {
	return verdict(result.Inconclusive, format, args...)
}

func skip(format string, args ...any) result.Check { return verdict(result.Skip, format, args...) }

func notFinished(step string) result.Check { return inconclusive("step %s did not finish", step) }

// verdict takes the first line for the message, and the rest for evidence.
func verdict(v result.Verdict, format string, args ...any) result.Check {
	message, evidence, _ := strings.Cut(fmt.Sprintf(format, args...), "\n")
	return result.Check{Verdict: v, Message: message, Evidence: strings.TrimSpace(evidence)}
}

func count(n int, noun string) string { return result.Count(n, noun) }
