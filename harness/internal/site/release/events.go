package release

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/events"
)

const (
	// paddedTagBytes is the width of a tag in the first format, which is that of a job id.
	paddedTagBytes = 20
	padding        = "|"
	tagEnd         = "\n\n"
)

// Events is a master's event bus, with the tags of a current release.
type Events interface {
	NextPacked(ctx context.Context) (events.Packed, error)
	Close()
}

// DialEvents connects to the bus of a master of this release. The result outlives ctx, and the caller must Close it.
func (r Release) DialEvents(ctx context.Context, sockDir string) (Events, error) {
	if !r.lacks(plainEventSocket) {
		return events.Dial(ctx, sockDir)
	}
	socket, err := events.DialZeroMQ(ctx, sockDir)
	if err != nil {
		return nil, err
	}
	return &zeroMQBus{ZeroMQListener: socket, translator: translator{release: r, announced: map[string]bool{}}}, nil
}

// Fire sends an event to the bus of a master of this release.
func (r Release) Fire(ctx context.Context, sender events.Sender, event events.Event) error {
	if !r.lacks(plainEventSocket) {
		return sender.Fire(ctx, event)
	}
	head := event.Tag + tagEnd
	if r.lacks(unpaddedTags) && len(event.Tag) <= paddedTagBytes {
		head = event.Tag + strings.Repeat(padding, paddedTagBytes-len(event.Tag))
	} else if r.lacks(namespacedTags) {
		return fmt.Errorf("Salt %s takes tags of up to %d bytes, and %q has more", r, paddedTagBytes, event.Tag)
	}
	data, err := value.Pack(event.Data, value.Network)
	if err != nil {
		return err
	}
	return events.FireZeroMQ(ctx, sender.SockDir, append([]byte(head), data...))
}

type zeroMQBus struct {
	*events.ZeroMQListener
	translator translator
	pending    []events.Packed
}

func (b *zeroMQBus) NextPacked(ctx context.Context) (events.Packed, error) {
	for len(b.pending) == 0 {
		message, err := b.Next(ctx)
		if err != nil {
			return events.Packed{}, err
		}
		b.pending = b.translator.events(message)
	}
	event := b.pending[0]
	b.pending = b.pending[1:]
	return event, nil
}

// translator turns the messages of one ZeroMQ bus into current events.
type translator struct {
	release   Release
	announced map[string]bool
}

// events returns none for a message that is no event: the bus passes on whatever it is sent.
func (t *translator) events(message []byte) []events.Packed {
	// Tags are ASCII and a msgpack map starts above it, which is how Salt tells the two formats apart.
	if t.release.lacks(unpaddedTags) && len(message) > paddedTagBytes && message[paddedTagBytes] >= 0x80 {
		event := events.Packed{Tag: string(bytes.TrimRight(message[:paddedTagBytes], padding)), Data: message[paddedTagBytes:]}
		if t.release.lacks(namespacedTags) {
			return t.renamed(event)
		}
		return []events.Packed{event}
	}
	if tag, data, ok := bytes.Cut(message, []byte(tagEnd)); ok {
		return []events.Packed{{Tag: string(tag), Data: data}}
	}
	return nil
}

var jobID = regexp.MustCompile(`^\d{20}$`)

func (t *translator) renamed(packed events.Packed) []events.Packed {
	event, err := packed.Unpack()
	if err != nil {
		return []events.Packed{packed}
	}
	id, _ := event.Data.At("id").(string)
	var before []events.Packed
	switch tag := packed.Tag; {
	case tag == "auth", tag == "key":
		packed.Tag = "salt/" + tag
	case tag == "minion_start" && id != "":
		packed.Tag = "salt/minion/" + id + "/start"
	case jobID.MatchString(tag) && id != "" && event.Data.Has("return"):
		packed.Tag, before = "salt/job/"+tag+"/ret/"+id, t.announcement(tag, event.Data.At("fun"))
	}
	return append(before, packed)
}

// announcement makes the salt/job/JID/new that these releases lack, once for each job. The first return is the
// first that the bus hears of the job's id, and the minions that the job is for stay unknown.
func (t *translator) announcement(jid string, function any) []events.Packed {
	if t.announced[jid] {
		return nil
	}
	data, err := value.Pack(value.NewMap("jid", jid, "fun", function), value.Modern)
	if err != nil {
		return nil
	}
	t.announced[jid] = true
	return []events.Packed{{Tag: "salt/job/" + jid + "/new", Data: data}}
}
