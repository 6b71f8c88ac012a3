package diff

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/saltsim/saltsim/harness/internal/host/pillar"
	"github.com/saltsim/saltsim/harness/internal/site/own"
	"github.com/saltsim/saltsim/implementation/value"
)

var functionName = regexp.MustCompile(`^[a-z_]\w*\.\w+$`)

// functionsOf lists the execution functions that a minion's states, schedule and mine call by name.
func (c *comparison) functionsOf(member own.Member, chunks []chunk) []string {
	names := slices.Clone(c.pillars[member.ID].functions)
	for _, s := range c.sides {
		names = append(names, scheduledIn(s.Own.Minion.Options)...)
	}
	for _, chunk := range chunks {
		switch chunk.module {
		case "module":
			names = append(append(names, chunk.name), pillar.Leaves(chunk.Keys())...)
		case "schedule":
			names = append(names, pillar.Leaves(chunk.At("function"))...)
		}
		for _, condition := range []string{"onlyif", "unless"} {
			list, _ := chunk.At(condition).([]any)
			for _, item := range list {
				call, _ := item.(*value.Map)
				names = append(names, pillar.Leaves(call.At("fun"))...)
			}
		}
	}
	return functionsAmong(names)
}

func functionsAmong(names []string) []string {
	names = slices.DeleteFunc(names, func(name string) bool { return !functionName.MatchString(name) })
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// scheduledIn lists the functions of the schedule and the mine in some options or a pillar.
func scheduledIn(settings *value.Map) (names []string) {
	schedule, _ := settings.At("schedule").(*value.Map)
	for _, job := range schedule.All() {
		fields, _ := job.(*value.Map)
		names = append(names, pillar.Leaves(fields.At("function"))...)
	}
	mine, _ := settings.At("mine_functions").(*value.Map)
	for name, arguments := range mine.All() {
		names = append(names, fmt.Sprint(name))
		list, _ := arguments.([]any)
		for _, item := range append(slices.Clip(list), arguments) {
			alias, _ := item.(*value.Map)
			names = append(names, pillar.Leaves(alias.At("mine_function"))...)
		}
	}
	return names
}
