package master

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"github.com/saltsim/saltsim/implementation/internal/master/cluster"
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/value"
)

// takeEvents fires a minion's events: one, which goes on the bus with its whole
// load, or a batch from beacons or a syndic, whose data goes on alone.
func (m *Master) takeEvents(ctx context.Context, r *Request) (any, error) {
	sender := r.minion.id
	if !r.Load.Has("events") {
		if tag := text(r.Load, "tag"); tag == "_salt_error" {
			slog.Error("A minion reports an error", "minion", sender, "message", text(mapping(r.Load, "data"), "message"))
		}
		m.fireFor(ctx, sender, text(r.Load, "tag"), r.Load)
		return nil, nil
	}
	pretag := strings.Trim(text(r.Load, "pretag"), "/")
	for _, entry := range list(r.Load, "events") {
		event, _ := entry.(*value.Map)
		tag, data := text(event, "tag"), event
		if event.Has("data") {
			data = mapping(event, "data")
		}
		if data == nil {
			continue
		}
		m.fireFor(ctx, sender, tag, data)
		if pretag != "" {
			m.fireFor(ctx, sender, pretag+"/"+tag, data)
		}
		if jid := text(data, "jid"); m.isSyndic(sender) && data.Has("minions") && m.jobs.Has(jid) {
			if err := m.jobs.SaveSyndicMinions(jid, sender, texts(data, "minions")); err != nil {
				slog.Error("Cannot store a syndic's minions", "syndic", sender, "error", err)
			}
		}
	}
	return nil, nil
}

func (m *Master) fireFor(ctx context.Context, sender, tag string, data *value.Map) {
	if m.mayFire(sender, tag, data) {
		data.Delete("_stamp")
		data.Delete(cluster.PeerField)
		m.fire(ctx, tag, data)
	} else if !m.isSyndic(sender) { // a syndic forwards its own master's events as a matter of course
		slog.Warn("Dropped an event that this minion may not fire", "minion", sender, "tag", clip(tag))
	}
}

// mayFire keeps a minion from speaking as the master or as another minion, be it
// by a tag that clients trust or by the id, which reactors take for the sender.
func (m *Master) mayFire(sender, tag string, data *value.Map) bool {
	claimed, named := data.At("id").(string)
	truthful := !data.Has("id") || named && m.mayReportFor(sender, claimed)
	parts := append(strings.SplitN(tag, "/", 6), "", "", "", "", "")
	_, isJID := jobcache.StartTime(tag[:min(len(tag), 20)])
	switch {
	case cluster.IsCommand(tag):
		return false
	case tag == "" || tag == "key" || parts[0] == "minion" && parts[1] == "refresh":
		return false
	case parts[0] == "syndic":
		return m.isSyndic(sender) && parts[1] == sender && (truthful || !data.Has("return"))
	case !truthful:
		return false
	case isJID:
		return m.isSyndic(sender)
	case parts[0] != "salt":
		return true
	}
	switch parts[1] {
	case "job": // salt/job/<jid>/<kind>/<id>; a reactor's * matches slashes, so no ret may follow
		return m.mayReportFor(sender, parts[4]) && !data.Has("minions") &&
			slices.Contains([]string{"prog", "start", "sub"}, parts[3]) && !strings.Contains("/"+parts[5], "/ret/")
	case "minion", "beacon":
		return m.mayReportFor(sender, parts[2]) || !m.roster.has(parts[2])
	case "auth", "key", "run", "wheel", "presence", "reactors", "cluster", "cloud":
		return false
	}
	return true
}
