package api

import (
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/value"
)

// maxShownJobs bounds an overview, which is sent whole after each change.
const maxShownJobs = 100

// overview is what format_events makes of the bus: the recent jobs, and the minions with their grains.
type overview struct {
	jobs, minions *value.Map
	// askGrains has minions that have just appeared send their grains.
	askGrains func(minions []string)
}

func newOverview(askGrains func([]string)) *overview {
	return &overview{jobs: value.NewMap(), minions: value.NewMap(), askGrains: askGrains}
}

// take returns the messages that an event calls for.
func (o *overview) take(event eventbus.Event) (messages []*value.Map) {
	parts, data := append(strings.SplitN(event.Tag, "/", 5), "", "", "", ""), event.Data
	switch jid, id := parts[2], parts[4]; {
	case parts[0] != "salt":
	case parts[1] == "job" && parts[3] == "new":
		minions := value.NewMap()
		for _, minion := range pyval.AsList(data.At("minions")) {
			minions.Set(pyval.Str(minion), value.NewMap("success", false))
		}
		o.jobs.Set(jid, value.NewMap("jid", jid, "start_time", data.At("_stamp"), "minions", minions,
			"fun", data.At("fun"), "tgt", data.At("tgt"), "tgt_type", data.At("tgt_type"), "state", "running"))
		messages = append(messages, o.showJobs())
	case parts[1] == "job" && parts[3] == "ret":
		o.takeReturn(jid, id, data)
		if messages = append(messages, o.showJobs()); data.At("fun") == "grains.items" {
			o.minions.Set(id, value.NewMap("grains", data.At("return"), "id", id))
			messages = append(messages, o.showMinions())
		}
	case event.Tag == "salt/key":
		if id := textAt(data, "id"); data.At("act") == "delete" {
			o.minions.Delete(id)
		} else if data.At("act") == "accept" && !o.minions.Has(id) {
			o.minions.Set(id, value.NewMap("id", id))
		}
		messages = append(messages, o.showMinions())
	case event.Tag == "salt/presence/present" && !data.Has("__peer_id") && o.takePresent(pyval.AsList(data.At("present"))):
		messages = append(messages, o.showMinions())
	}
	return messages
}

func (o *overview) takeReturn(jid, id string, data *value.Map) {
	if !o.jobs.Has(jid) {
		o.jobs.Set(jid, value.NewMap("minions", value.NewMap()))
	}
	job := o.jobs.At(jid).(*value.Map)
	minions := job.At("minions").(*value.Map)
	minions.Set(id, value.NewMap("success", data.At("success"), "return", data.At("return"), "retcode", data.At("retcode")))
	for _, minion := range minions.All() {
		if !pyval.Truthy(minion.(*value.Map).At("success")) {
			return
		}
	}
	job.Set("state", "complete")
}

func (o *overview) takePresent(present []any) (changed bool) {
	before := o.minions
	o.minions = value.NewMap()
	var arrived []string
	for _, minion := range present {
		id := pyval.Str(minion)
		if o.minions.Set(id, before.At(id)); !before.Has(id) {
			o.minions.Set(id, value.NewMap("id", id))
			arrived = append(arrived, id)
		}
	}
	if len(arrived) > 0 {
		o.askGrains(arrived)
	}
	return len(arrived) > 0 || before.Len() != o.minions.Len()
}

func (o *overview) showJobs() *value.Map {
	if o.jobs.Len() > maxShownJobs {
		o.jobs.Delete(o.jobs.Keys()[0])
	}
	return value.NewMap("jobs", o.jobs)
}

func (o *overview) showMinions() *value.Map {
	minions := []any{}
	for _, minion := range o.minions.All() {
		minions = append(minions, minion)
	}
	return value.NewMap("minions", minions)
}
