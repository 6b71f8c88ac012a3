package master

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"net/http/pprof"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/proto/transport/peer"
)

// Requests are counted by command only for known commands, so that no peer can add series.
const (
	refusedRequest = "(refused)"
	unknownCommand = "(unknown)"
)

var latencyBounds = [...]time.Duration{
	100 * time.Microsecond, time.Millisecond, 5 * time.Millisecond, 25 * time.Millisecond,
	100 * time.Millisecond, 500 * time.Millisecond, 2500 * time.Millisecond, 10 * time.Second,
}

// metrics counts what the master does. Its maps never change after newMetrics.
type metrics struct {
	latencies                      map[string]*histogram
	signIns                        map[verdict]*atomic.Int64
	inFlight, published, rotations atomic.Int64
}

type histogram struct {
	buckets [len(latencyBounds) + 1]atomic.Int64
	total   atomic.Int64 // nanoseconds
}

func newMetrics(commands map[string]Handler) *metrics {
	counts := &metrics{latencies: map[string]*histogram{}, signIns: map[verdict]*atomic.Int64{}}
	for _, name := range slices.AppendSeq(append(clearCommands(), refusedRequest, unknownCommand), maps.Keys(commands)) {
		counts.latencies[name] = &histogram{}
	}
	for _, act := range []verdict{actAccept, actPend, actReject, actDeny, actFull} {
		counts.signIns[act] = &atomic.Int64{}
	}
	return counts
}

func (c *metrics) countSignIn(act verdict) { c.signIns[act].Add(1) }

func (c *metrics) countRequest(name string, took time.Duration) {
	c.inFlight.Add(-1)
	latency := cmp.Or(c.latencies[name], c.latencies[unknownCommand])
	bucket, _ := slices.BinarySearch(latencyBounds[:], took)
	latency.buckets[bucket].Add(1)
	latency.total.Add(int64(took))
}

// startMetrics serves /metrics and /debug/pprof/, each if the metrics option asks for it.
func (m *Master) startMetrics() error {
	counters, profiles := pyval.Truthy(m.cfg.Metrics.At("enabled")), pyval.Truthy(m.cfg.Metrics.At("pprof"))
	if !counters && !profiles {
		return nil
	}
	routes := http.NewServeMux()
	if counters {
		routes.HandleFunc("GET /metrics", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
			m.writeMetrics(w)
		})
	}
	if profiles {
		routes.HandleFunc("/debug/pprof/", pprof.Index)
		routes.HandleFunc("/debug/pprof/profile", pprof.Profile)
		routes.HandleFunc("/debug/pprof/trace", pprof.Trace)
	}
	at := mapping(m.cfg.Metrics, "prometheus")
	address := net.JoinHostPort(cmp.Or(text(at, "host"), "127.0.0.1"), cmp.Or(text(at, "port"), "9464"))
	listener, err := net.Listen(peer.ListenNetwork(address), address)
	if err != nil {
		return fmt.Errorf("cannot serve metrics: %w", err)
	}
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	context.AfterFunc(m.life, func() { _ = server.Close() })
	m.tasks.Go(func() {
		if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			slog.Error("Stopped serving metrics", "error", err)
		}
	})
	return nil
}

// writeMetrics writes Prometheus's text format directly: its client library
// would cost every saltgo command start-up time and memory.
func (m *Master) writeMetrics(w io.Writer) {
	var name string
	family := func(suffix, kind, help string) {
		name = "salt_master_" + suffix
		fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
	}
	sample := func(labels string, n int64) { fmt.Fprintf(w, "%s%s %d\n", name, labels, n) }

	family("request_duration_seconds", "histogram", "Time from a request's arrival to its reply.")
	for _, command := range slices.Sorted(maps.Keys(m.metrics.latencies)) {
		m.metrics.latencies[command].write(w, name, command)
	}
	family("sign_ins_total", "counter", "Sign-ins by outcome.")
	for _, act := range slices.Sorted(maps.Keys(m.metrics.signIns)) {
		sample(fmt.Sprintf("{outcome=%q}", act), m.metrics.signIns[act].Load())
	}
	requests, publications, events := m.requests.Stats(), m.publisher.Stats(), m.bus.Stats()
	perChannel := func(request, publish, event int64) {
		sample(`{channel="request"}`, request)
		sample(`{channel="publish"}`, publish)
		sample(`{channel="event"}`, event)
	}
	family("connections", "gauge", "Open connections.")
	perChannel(requests.Connections, publications.Connections, events.Listeners)
	family("evictions_total", "counter", "Peers disconnected for not reading.")
	perChannel(requests.Evictions, publications.Evictions, events.Evictions)
	family("malformed_total", "counter", "Connections closed for what they sent.")
	sample("", requests.Malformed+publications.Malformed)

	family("backlog_bytes", "gauge", "How far behind the slowest reader is.")
	slowest := 0
	for _, subscriber := range m.publisher.Subscribers() {
		slowest = max(slowest, subscriber.Backlog)
	}
	sample(`{channel="publish"}`, int64(slowest))
	sample(`{channel="event"}`, events.Backlog)
	sample(`{channel="returner"}`, m.returners.Backlog())
	family("queue_depth", "gauge", "Requests waiting for their turn.")
	sample(`{queue="sign_in"}`, int64(m.signIns.depth()))
	sample(`{queue="pillar"}`, int64(m.pillarGate.depth()))

	family("requests_in_flight", "gauge", "Requests not yet answered.")
	sample("", m.metrics.inFlight.Load())
	family("connected_minions", "gauge", "Accepted minions on the publish port.")
	sample("", int64(len(m.connected())))
	family("jobs_published_total", "counter", "Jobs published.")
	sample("", m.metrics.published.Load())
	family("events_total", "counter", "Events on the bus.")
	sample("", events.Events)
	family("key_rotations_total", "counter", "Replacements of the AES key.")
	sample("", m.metrics.rotations.Load())
	family("goroutines", "gauge", "Goroutines in the master.")
	sample("", int64(runtime.NumGoroutine()))
}

func (h *histogram) write(w io.Writer, name, command string) {
	count := int64(0)
	for i := range h.buckets {
		bound := "+Inf"
		if i < len(latencyBounds) {
			bound = fmt.Sprint(latencyBounds[i].Seconds())
		}
		count += h.buckets[i].Load()
		fmt.Fprintf(w, "%s_bucket{command=%q,le=%q} %d\n", name, command, bound, count)
	}
	fmt.Fprintf(w, "%s_sum{command=%q} %g\n", name, command, time.Duration(h.total.Load()).Seconds())
	fmt.Fprintf(w, "%s_count{command=%q} %d\n", name, command, count)
}
