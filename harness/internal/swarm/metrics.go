package swarm

import (
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/saltsim/saltsim/sim/x/fleet"
)

// metrics have no label that a minion's id or a job could make grow.
type metrics struct {
	registry                 *prometheus.Registry
	signedIn, connected, lag prometheus.Gauge
	disconnects, lacked      prometheus.Counter
	failures, jobs, resent   *prometheus.CounterVec
	latency                  *prometheus.HistogramVec
}

func newMetrics(index, minions int) *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	m.registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	own := promauto.With(prometheus.WrapRegistererWith(prometheus.Labels{"shard": strconv.Itoa(index)}, m.registry))
	gauge := func(name, help string) prometheus.Gauge {
		return own.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	gauge("saltsim_minions", "Virtual minions in this shard.").Set(float64(minions))
	m.signedIn = gauge("saltsim_minions_signed_in", "Minions that have signed in, fetched their pillar and announced themselves.")
	m.connected = gauge("saltsim_minions_connected", "Minions that are connected to the publish port.")
	m.lag = gauge("saltsim_lag_seconds", "How late the shard last woke from a sleep.")
	m.disconnects = own.NewCounter(prometheus.CounterOpts{Name: "saltsim_disconnects_total", Help: "Losses of the publish port."})
	m.failures = own.NewCounterVec(prometheus.CounterOpts{
		Name: "saltsim_request_failures_total", Help: "Requests to the master that failed, resends included.",
	}, []string{"command"})
	m.lacked = own.NewCounter(prometheus.CounterOpts{Name: "saltsim_lacking_total", Help: "Functions and beacons that minions were asked for and cannot simulate."})
	m.resent = own.NewCounterVec(prometheus.CounterOpts{
		Name: "saltsim_resent_total", Help: "Requests that were sent again for want of an answer.",
	}, []string{"command"})
	m.latency = own.NewHistogramVec(prometheus.HistogramOpts{
		Name: "saltsim_request_duration_seconds", Help: "How long requests to the master took.",
		Buckets: prometheus.ExponentialBuckets(0.001, 2, 18),
	}, []string{"command"})
	m.jobs = own.NewCounterVec(prometheus.CounterOpts{
		Name: "saltsim_jobs_total", Help: "Jobs by the stage that they have reached, once for each minion.",
	}, []string{"stage"})
	for state := fleet.Ignored; state <= fleet.Undelivered; state++ {
		m.jobs.WithLabelValues(state.String())
	}
	return m
}

// ServeMetrics answers GET /metrics on a listener, until the caller closes the server.
func (m *Meter) ServeMetrics(listener net.Listener) *http.Server {
	routes := http.NewServeMux()
	routes.Handle("GET /metrics", promhttp.HandlerFor(m.metrics.registry, promhttp.HandlerOpts{}))
	server := &http.Server{Handler: routes, ReadTimeout: time.Minute, WriteTimeout: time.Minute}
	go func() { _ = server.Serve(listener) }() // It retries what can be retried, and ends with Close.
	return server
}
