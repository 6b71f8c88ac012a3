package beacons

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/value"
)

func builtins() map[string]func(Host, definition) (beacon, error) {
	return map[string]func(Host, definition) (beacon, error){
		"diskusage": openDiskUsage,
		"inotify":   openInotify,
		"load":      openLoad,
		"memusage":  openMemUsage,
		"service":   openService,
		"status":    openStatus,
	}
}

// A probe is a beacon with nothing to close.
type probe func(ctx context.Context) ([]*value.Map, error)

func (p probe) poll(ctx context.Context) ([]*value.Map, error) { return p(ctx) }
func (probe) close(context.Context)                            {}

func parsePercent(v any) (percent float64, err error) {
	if function.Convert(strings.TrimSuffix(pyval.Str(v), "%"), &percent) != nil {
		return 0, fmt.Errorf("%s is not a percentage", pyval.Repr(v))
	}
	return percent, nil
}

func openMemUsage(_ Host, d definition) (beacon, error) {
	if !d.own.Has("percent") {
		return nil, errors.New("Configuration for memusage beacon requires percent.")
	}
	limit, err := parsePercent(d.own.At("percent"))
	return probe(func(context.Context) ([]*value.Map, error) {
		if used := hostinfo.Tenths(hostinfo.Memory().Percent()); used >= limit {
			return []*value.Map{value.NewMap("memusage", used)}, nil
		}
		return nil, nil
	}), err
}

func openDiskUsage(_ Host, d definition) (beacon, error) {
	type rule struct {
		mount *pyval.Pattern
		limit float64
	}
	var rules []rule
	for mount, percent := range d.own.All() {
		pattern, badPattern := pyval.Regexp(strings.TrimSuffix(pyval.Str(mount), "$")+"$", 0)
		limit, badLimit := parsePercent(percent)
		if err := errors.Join(badPattern, badLimit); err != nil {
			return nil, err
		}
		rules = append(rules, rule{pattern, limit})
	}
	return probe(func(context.Context) (found []*value.Map, _ error) {
		mounts := hostinfo.Mounts()
		for _, rule := range rules {
			for _, mount := range mounts {
				if !rule.mount.Matches(mount.Path) {
					continue
				}
				space, _, err := hostinfo.DiskSpace(mount.Path)
				if used := hostinfo.Tenths(space.Percent()); err == nil && used >= rule.limit {
					found = append(found, value.NewMap("diskusage", used, "mount", mount.Path))
				}
			}
		}
		return found, nil
	}), nil
}

// changeOptions say when a beacon that tracks a condition speaks.
type changeOptions struct {
	OnChangeOnly  bool `salt:"onchangeonly"`
	EmitAtStartup bool `salt:"emitatstartup"`
}

func openLoad(_ Host, d definition) (beacon, error) {
	options := changeOptions{EmitAtStartup: true}
	if err := config.Decode(d.own, &options); err != nil {
		return nil, err
	}
	periods := [3]string{"1m", "5m", "15m"}
	var bounds [3][]float64
	for i, period := range periods {
		given := d.section("averages").At(period)
		if err := function.Convert(given, &bounds[i]); err != nil || given != nil && len(bounds[i]) != 2 {
			return nil, fmt.Errorf("Configuration for load beacon: %s must be a list of two numbers.", period)
		}
	}
	if bounds[0] == nil && bounds[1] == nil && bounds[2] == nil {
		return nil, errors.New("Averages configuration for load beacon must contain 1m, 5m or 15m items.")
	}

	var wasOutside [3]bool
	first := true
	return probe(func(context.Context) ([]*value.Map, error) {
		loads, err := hostinfo.LoadAverages()
		speak := false
		for i, load := range loads {
			outside := bounds[i] != nil && (load < bounds[i][0] || load > bounds[i][1])
			changed := !wasOutside[i] && (!first || options.EmitAtStartup)
			speak = speak || outside && (changed || !options.OnChangeOnly)
			wasOutside[i] = outside
		}
		first = false
		if !speak || err != nil {
			return nil, err
		}
		return []*value.Map{value.NewMap(periods[0], loads[0], periods[1], loads[1], periods[2], loads[2])}, nil
	}), nil
}

func openStatus(host Host, d definition) (beacon, error) {
	wanted := d.own
	if wanted.Len() == 0 {
		wanted = value.NewMap("loadavg", "all", "cpustats", "all", "meminfo", "all", "vmstats", "all", "time", "all")
	}
	return probe(func(ctx context.Context) ([]*value.Map, error) {
		report := value.NewMap()
		for name, selection := range wanted.All() {
			all, err := host.Call(ctx, "status."+pyval.Str(name), function.Args{})
			if err != nil {
				return nil, err
			}
			report.Set(name, pick(all, selection))
		}
		return []*value.Map{value.NewMap("tag", pyval.ISOTime(time.Now().UTC()), "data", report)}, nil
	}), nil
}

func pick(all, selection any) any {
	var items []any
	_ = function.Convert(selection, &items) // any value converts to a list
	picked := value.NewMap()
	for _, item := range items {
		if item == "all" {
			return all
		}
		found, ok := pyval.Step(all, item)
		if !ok {
			return "Status beacon is incorrectly configured: " + pyval.Repr(item)
		}
		picked.Set(item, found)
	}
	return picked
}

// A serviceWatch follows one service for the service beacon.
type serviceWatch struct {
	OnChangeOnly    bool          `salt:"onchangeonly"`
	EmitAtStartup   bool          `salt:"emitatstartup"`
	Delay           time.Duration `salt:"delay"`
	UncleanShutdown string        `salt:"uncleanshutdown"`

	name          string
	seen, running bool
	changedAt     time.Time // of a change that is not yet reported
}

func (w *serviceWatch) shouldReport(running bool) bool {
	if w.seen && running != w.running || !w.seen && w.EmitAtStartup {
		w.changedAt = time.Now()
	}
	w.seen, w.running = true, running
	settled := !w.changedAt.IsZero() && time.Since(w.changedAt) >= w.Delay
	if settled {
		w.changedAt = time.Time{}
	}
	return settled || !w.OnChangeOnly
}

func openService(host Host, d definition) (beacon, error) {
	var watches []*serviceWatch
	for name, written := range d.section("services").All() {
		watch := &serviceWatch{name: pyval.Str(name), EmitAtStartup: true}
		if options, ok := written.(*value.Map); ok {
			if err := config.Decode(options, watch); err != nil {
				return nil, err
			}
		}
		watches = append(watches, watch)
	}
	if len(watches) == 0 {
		return nil, errors.New("Configuration for service beacon requires services.")
	}
	return probe(func(ctx context.Context) (found []*value.Map, _ error) {
		for _, watch := range watches {
			running, err := host.Call(ctx, "service.status", function.Positional(watch.name))
			if err != nil {
				return nil, err
			}
			if !watch.shouldReport(pyval.Truthy(running)) {
				continue
			}
			state := value.NewMap("running", running)
			if watch.UncleanShutdown != "" && !pyval.Truthy(running) {
				state.Set("uncleanshutdown", hostinfo.Exists(watch.UncleanShutdown))
			}
			found = append(found, value.NewMap(watch.name, state, "service_name", watch.name, "tag", watch.name))
		}
		return found, nil
	}), nil
}
