package record

import "bytes"

// Kinds selects entries, so that a reader need not decode those that a long run has by the million.
type Kinds uint8

// The kinds, which are combined with |.
const (
	Events Kinds = 1 << iota
	Acks
	Operations
	Readies
	Steps
	// Ticks are the periodic samples, and Probes those with a purpose.
	Ticks
	Probes
	// Others is every entry that has no kind of its own.
	Others

	Samples    = Ticks | Probes
	Everything = ^Kinds(0)
)

func (e Entry) kind() Kinds {
	switch {
	case e.Event != nil:
		return Events
	case e.Ack != nil:
		return Acks
	case e.Operation != nil:
		return Operations
	case e.Ready != nil:
		return Readies
	case e.Step != nil:
		return Steps
	case e.Sample != nil && e.Sample.Purpose == Periodic:
		return Ticks
	case e.Sample != nil:
		return Probes
	}
	return Others
}

var kindsByField = map[string]Kinds{
	"event": Events, "ack": Acks, "operation": Operations, "ready": Readies, "step": Steps, "sample": Samples,
}

// mayBe tells a line's kinds from its start, if that is as a Writer makes it.
func mayBe(line []byte) Kinds {
	rest, timed := bytes.CutPrefix(line, []byte(`{"at":`))
	rest, named := bytes.CutPrefix(bytes.TrimLeft(rest, "0123456789"), []byte(`,"`))
	field, _, _ := bytes.Cut(rest, []byte(`":{`))
	switch kinds := kindsByField[string(field)]; {
	case !timed || !named || kinds == 0:
		return Everything
	case kinds == Samples && !bytes.Contains(rest, []byte(`"purpose"`)):
		return Ticks
	default:
		return kinds
	}
}
