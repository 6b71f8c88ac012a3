package netfault

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"sync/atomic"

	toxiproxy "github.com/Shopify/toxiproxy/v2"
	"github.com/Shopify/toxiproxy/v2/toxics"
	"github.com/rs/zerolog"
)

// shaper is a toxiproxy for one port.
type shaper struct {
	proxy *toxiproxy.Proxy
	added atomic.Int64
}

func newShaper(host, upstream string) (*shaper, error) {
	zerolog.SetGlobalLevel(zerolog.Disabled) // Some toxics trace to standard error through the global logger.
	server := toxiproxy.NewServer(toxiproxy.NewMetricsContainer(nil), zerolog.Nop())
	s := &shaper{proxy: toxiproxy.NewProxy(server, upstream, net.JoinHostPort(host, "0"), upstream)}
	return s, s.proxy.Start()
}

func (s *shaper) address() string { return s.proxy.Listen }

func (s *shaper) stop() { s.proxy.Stop() }

type toxic struct {
	Name       string       `json:"name"`
	Type       string       `json:"type"`
	Stream     string       `json:"stream"`
	Attributes toxics.Toxic `json:"attributes"`
}

func toxicOf(f Fault) toxic {
	switch f.Kind {
	case Latency:
		return toxic{Type: "latency", Attributes: &toxics.LatencyToxic{Latency: f.Delay.Milliseconds(), Jitter: f.Jitter.Milliseconds()}}
	case Bandwidth:
		return toxic{Type: "bandwidth", Attributes: &toxics.BandwidthToxic{Rate: max(1, f.Rate/1000)}}
	case Reset:
		return toxic{Type: "reset_peer", Attributes: &toxics.ResetToxic{}}
	}
	return toxic{Type: "timeout", Attributes: &toxics.TimeoutToxic{}}
}

// add puts a fault on both directions of every connection, present and future.
func (s *shaper) add(f Fault) (remove func() error, err error) {
	var names []string
	for _, stream := range []string{"upstream", "downstream"} {
		t := toxicOf(f)
		t.Name, t.Stream = fmt.Sprint(s.added.Add(1)), stream
		text, err := json.Marshal(t)
		if err == nil {
			_, err = s.proxy.Toxics.AddToxicJson(bytes.NewReader(text))
		}
		if err != nil {
			return nil, err
		}
		names = append(names, t.Name)
	}
	return func() error {
		ctx := context.Background()
		return errors.Join(s.proxy.Toxics.RemoveToxic(ctx, names[0]), s.proxy.Toxics.RemoveToxic(ctx, names[1]))
	}, nil
}
