package localclient

import (
	"github.com/saltsim/saltsim/implementation/internal/store/jobcache"
	"github.com/saltsim/saltsim/implementation/value"
)

// Return is one minion's answer to a job, or its lack of one.
type Return struct {
	Minion, JID string
	Value       any
	// Retcode is the highest of a compound command's.
	Retcode int
	Success bool
	// Out names the outputter that the minion asks for, or is empty.
	Out string
	// Silent is set for a minion that never answered. It then has no Value or Event, and Retcode is 1.
	Silent bool
	// Event is the data of the return event.
	Event *value.Map
}

// Unanswered stands for a minion that did not return. jid is empty if the job was never sent to it.
func Unanswered(minion, jid string) Return {
	return Return{Minion: minion, JID: jid, Retcode: 1, Silent: true}
}

// NoResponse is what Salt's tools show for a minion that never answered a job.
func NoResponse(jid string) string {
	return "Minion did not return. [No response]\n" + LookupAdvice(jid)
}

// LookupAdvice is Salt's hint, which scripts look for, on finding the returns that come after a client has left.
func LookupAdvice(jid string) string {
	return "The minions may not have all finished running and any remaining minions will return upon completion. " +
		"To look up the return data for this job later, run the following command:\n\nsalt-run jobs.lookup_jid " + jid
}

func returnFromEvent(jid string, data *value.Map) Return {
	retcode := Retcode(data.At("retcode"))
	return Return{
		Minion: textAt(data, "id"), JID: jid, Value: data.At("return"), Out: textAt(data, "out"),
		Retcode: retcode, Success: retcode == 0 && data.At("success") != false, Event: data,
	}
}

func returnFromCache(jid string, stored jobcache.Return) Return {
	data := stored.Map()
	data.Set("id", stored.Minion)
	data.Set("jid", jid)
	if stored.Out != "" {
		data.Set("out", stored.Out)
	}
	return returnFromEvent(jid, data)
}

// Retcode reduces the retcode of a return, which has several under a compound command, to one number.
// It prefers any failure to success, since a signal gives a negative code.
func Retcode(retcode any) int {
	var members []any
	switch retcode := retcode.(type) {
	case int64:
		return int(retcode)
	case []any:
		members = retcode
	case *value.Map:
		for _, member := range retcode.All() {
			members = append(members, member)
		}
	}
	highest := 0
	for _, member := range members {
		if code := Retcode(member); highest == 0 || code > highest {
			highest = code
		}
	}
	return highest
}

// Values returns the answers by minion, with False for a minion that gave none, as Salt's LocalClient.cmd does.
func Values(returns []Return) *value.Map {
	values := value.NewMap()
	for _, answer := range returns {
		if answer.Silent {
			answer.Value = false
		}
		values.Set(answer.Minion, answer.Value)
	}
	return values
}
