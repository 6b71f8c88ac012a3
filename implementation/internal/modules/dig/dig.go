// Package dig looks up addresses with the dig program, which asks DNS only and so ignores /etc/hosts.
package dig

import (
	"context"
	"fmt"
	"log/slog"
	"net/netip"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
)

// Functions returns the dig functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("dig.A", "List a host's IPv4 addresses in DNS. Needs the dig program.", addresses("A")),
		function.New("dig.AAAA", "List a host's IPv6 addresses in DNS. Needs the dig program.", addresses("AAAA")),
	}
}

type arguments struct {
	Host       string `arg:"host,required"`
	Nameserver string `arg:"nameserver"`
}

func addresses(recordType string) func(context.Context, *execution.Env, arguments) ([]string, error) {
	return func(ctx context.Context, _ *execution.Env, a arguments) ([]string, error) {
		program := subprocess.Which("dig")
		if program == "" {
			return nil, fmt.Errorf("dig.%s is not available: the dig program is not installed", recordType)
		}
		// After -q, a name from a grain or the mine cannot pass for an option.
		argv := []string{program, "+short", "-q", a.Host, "-t", recordType}
		if a.Nameserver != "" {
			argv = append(argv, "@"+a.Nameserver)
		}
		result, err := subprocess.Run(ctx, subprocess.Command{Argv: argv})
		if err != nil {
			return nil, err
		} else if result.Code != 0 {
			slog.Warn("dig failed, so the host counts as having no address", "host", a.Host, "status", result.Code)
			return nil, nil
		}
		var found []string
		for line := range strings.SplitSeq(string(result.Stdout), "\n") {
			if _, err := netip.ParseAddr(line); err == nil {
				found = append(found, line)
			}
		}
		return found, nil
	}
}
