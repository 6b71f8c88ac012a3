// Package dnsutil looks names up, and keeps the serial numbers of zones.
package dnsutil

import (
	"cmp"
	"context"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/execution"
	"github.com/saltsim/saltsim/implementation/internal/host/fsops"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/host/systool"
	"github.com/saltsim/saltsim/implementation/value"
)

// Functions returns the module's execution functions.
func Functions() []*execution.Func {
	return []*execution.Func{
		function.New("dnsutil.A", "List a host's IPv4 addresses.", addresses("A", "ip4")),
		function.New("dnsutil.AAAA", "List a host's IPv6 addresses.", addresses("AAAA", "ip6")),
		function.New("dnsutil.NS", "List a domain's name servers, by default as addresses. Needs the dig program.", nameServers),
		function.New("dnsutil.MX", "List a domain's mail servers with their preferences. Needs the dig program.", mailServers),
		execution.Plain("dnsutil.check_ip", "Return whether a text is an address or a network.", checkIP).AsLookup(),
		execution.Plain("dnsutil.parse_hosts", "Return the names of each address in a hosts file.", parseHosts),
		function.New("dnsutil.serial", "Return a zone's serial number, which a grain keeps, and with update raise it.", serial),
	}
}

type hostArgs struct {
	Host       string `arg:"host,required"`
	Nameserver string `arg:"nameserver"`
}

func addresses(record, network string) func(context.Context, *execution.Env, hostArgs) (any, error) {
	return func(ctx context.Context, env *execution.Env, a hostArgs) (any, error) {
		if subprocess.Which("dig") != "" || a.Nameserver != "" {
			return env.Call(ctx, "dig."+record, function.Positional(a.Host, a.Nameserver))
		}
		found, err := net.DefaultResolver.LookupNetIP(ctx, network, a.Host)
		if err != nil {
			return "Unable to resolve " + a.Host, nil
		}
		var texts []string
		for _, address := range found {
			texts = append(texts, address.Unmap().String())
		}
		return texts, nil
	}
}

// records returns the fields of each answer. With resolve, the last is replaced by its first address.
func records(ctx context.Context, env *execution.Env, a hostArgs, kind string, resolve bool) (answers [][]string, err error) {
	argv := []string{"dig", "+short", "-q", a.Host, "-t", kind}
	if a.Nameserver != "" {
		argv = append(argv, "@"+a.Nameserver)
	}
	out, err := systool.Run(ctx, argv...)
	for line := range strings.Lines(out) {
		fields := strings.Fields(line)
		if err != nil || len(fields) == 0 {
			continue
		}
		if resolve {
			var found any
			found, err = env.Call(ctx, "dig.A", function.Positional(fields[len(fields)-1], a.Nameserver))
			if list, _ := found.([]any); len(list) > 0 {
				fields[len(fields)-1] = pyval.Str(list[0])
			}
		}
		answers = append(answers, fields)
	}
	return answers, err
}

func nameServers(ctx context.Context, env *execution.Env, a struct {
	Domain     string `arg:"domain,required"`
	Resolve    bool   `arg:"resolve" default:"true"`
	Nameserver string `arg:"nameserver"`
}) ([]string, error) {
	answers, err := records(ctx, env, hostArgs{a.Domain, a.Nameserver}, "NS", a.Resolve)
	return slices.Concat(answers...), err
}

func mailServers(ctx context.Context, env *execution.Env, a struct {
	Domain     string `arg:"domain,required"`
	Resolve    bool   `arg:"resolve"`
	Nameserver string `arg:"nameserver"`
}) ([][]string, error) {
	return records(ctx, env, hostArgs{a.Domain, a.Nameserver}, "MX", a.Resolve)
}

func checkIP(a struct {
	Address string `arg:"ip_addr,required"`
}) (bool, error) {
	_, notAddress := netip.ParseAddr(a.Address)
	_, notNetwork := netip.ParsePrefix(a.Address)
	return notAddress == nil || notNetwork == nil, nil
}

func parseHosts(a struct {
	File string `arg:"hostsfile" default:"/etc/hosts"`
	Text string `arg:"hosts"`
}) (names *value.Map, err error) {
	if names = value.NewMap(); a.Text == "" {
		a.Text, err = fsops.Read(a.File)
	}
	for line := range strings.Lines(a.Text) {
		if fields := strings.Fields(line); len(fields) > 0 && line[0] != '#' {
			earlier, _ := names.At(fields[0]).([]any)
			names.Set(fields[0], append(earlier, value.From(fields[1:]).([]any)...))
		}
	}
	return names, err
}

func serial(ctx context.Context, env *execution.Env, a struct {
	Zone   string `arg:"zone" default:""`
	Update bool   `arg:"update"`
}) (any, error) {
	grain, next := strings.TrimSuffix("dnsserial_"+a.Zone, "_"), time.Now().Format("20060102")+"01"
	stored := env.Grains().At(grain)
	if !a.Update {
		return cmp.Or[any](stored, next), nil
	}
	if n, err := strconv.Atoi(pyval.Str(stored)); err == nil && pyval.Str(stored) >= next {
		next = strconv.Itoa(n + 1)
	}
	_, err := env.Call(ctx, "grains.setval", function.Positional(grain, next))
	return next, err
}
