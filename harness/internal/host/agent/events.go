package agent

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/harness/internal/scenario/answer"
	"github.com/saltsim/saltsim/harness/internal/scenario/pattern"
	"github.com/saltsim/saltsim/harness/internal/site/release"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/events"
	"github.com/saltsim/saltsim/reports/x/record"
)

const markTimeout = 2 * time.Second

// Bus is a master's event bus. Label is the Node of its events in the record.
type Bus struct {
	Node, Label, SockDir string
	Release              release.Release
}

// Interest says what to note of the events on this host's bus.
type Interest struct {
	// Filters look at the data of events, which is not kept.
	Filters []Filter
	// Only, if set, holds the globs of the tags to report.
	Only []string
}

// Filter adds its Name to each event whose tag matches a glob and whose data matches a pattern.
type Filter struct {
	Name, Tag string
	Where     []byte
	// Senders notes the id in the data of the events whose tag matches.
	Senders bool
}

// Attend replaces the interest. Until it is called, every event is reported.
func (a *Agent) Attend(interest Interest, _ *None) error {
	a.interest.Store(&interest)
	return nil
}

// Marker is an event without data, to be fired on a bus.
type Marker struct {
	SockDir, Tag string
	Release      release.Release
}

// Mark fires a marker.
func (a *Agent) Mark(marker Marker, _ *None) error {
	ctx, cancel := context.WithTimeout(a.ctx, markTimeout)
	defer cancel()
	sender, _ := a.senders.LoadOrStore(marker.SockDir, events.NewSender(marker.SockDir))
	return marker.Release.Fire(ctx, sender.(events.Sender), events.Event{Tag: marker.Tag, Data: value.NewMap()})
}

// Watch tries once to connect to the bus. From then on, events are reported through Poll.
func (a *Agent) Watch(bus Bus, connected *bool) error {
	ctx, cancel := context.WithTimeout(a.ctx, 10*lookInterval)
	defer cancel()
	listener, err := bus.Release.DialEvents(ctx, bus.SockDir)
	if *connected = err == nil; !*connected {
		return nil
	}
	d, _ := a.daemon(bus.Node)
	a.work.Go(func() {
		defer listener.Close()
		for {
			packed, err := listener.NextPacked(a.ctx)
			if err != nil {
				if d == nil || !d.asked.Load() && !d.mayFail.Load() {
					a.report(record.Entry{Gap: &record.Gap{Node: bus.Node, Reason: "lost the event bus: " + err.Error()}})
				}
				return
			}
			a.note(bus, packed)
		}
	})
	return nil
}

func (a *Agent) note(bus Bus, packed events.Packed) {
	a.pillar.learner.Event(packed)
	var interest Interest
	if set := a.interest.Load(); set != nil {
		interest = *set
	}
	if interest.Only != nil && !slices.ContainsFunc(interest.Only, func(glob string) bool { return pattern.Glob(glob, packed.Tag) }) {
		return
	}
	summary := summarise(packed)
	summary.Node = bus.Label
	var data []byte
	var sender string
	for _, filter := range interest.Filters {
		if !pattern.Glob(filter.Tag, packed.Tag) {
			continue
		}
		if data == nil {
			if event, err := packed.Unpack(); err == nil {
				data, _ = event.Data.MarshalJSON() // What cannot be rendered matches nothing.
				sender, _ = event.Data.At("id").(string)
			}
		}
		if filter.Senders {
			summary.Sender = sender
		}
		if pattern.Match(filter.Where, data) {
			summary.Matches = append(summary.Matches, filter.Name)
		}
	}
	a.report(record.Entry{Event: summary})
}

func summarise(packed events.Packed) *record.Event {
	summary := &record.Event{Tag: packed.Tag}
	kind, _, _ := strings.Cut(strings.TrimPrefix(packed.Tag, "salt/"), "/")
	if !strings.HasPrefix(packed.Tag, "salt/") || kind != "job" && kind != "run" && kind != "wheel" {
		return summary
	}
	event, err := packed.Unpack()
	if err != nil {
		return summary
	}
	// Anyone may fire anything under such a tag, so a field of another type stays empty.
	var functions []string
	if value.Decode(event.Data.At("fun"), &summary.Function) != nil && value.Decode(event.Data.At("fun"), &functions) == nil {
		summary.Function = strings.Join(functions, ",")
	}
	summary.Function = strings.TrimPrefix(strings.TrimPrefix(summary.Function, "runner."), "wheel.")
	_ = value.Decode(event.Data.At("jid"), &summary.JID)
	_ = value.Decode(event.Data.At("id"), &summary.Minion)
	_ = value.Decode(event.Data.At("minions"), &summary.Expected)
	if summary.IsPublish() {
		summary.Target, _ = event.Data.At("tgt").(string)
	} else if summary.IsReturn() || summary.IsRunnerEnd() {
		summary.Failure = answer.Failure(event.Data, summary.Function)
	}
	return summary
}
