// Package metrics serves the status of a load test to Prometheus.
package metrics

import (
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/saltsim/saltsim/harness/internal/load"
)

// Server answers GET /metrics with the latest status that it was shown.
type Server struct {
	server *http.Server
	status atomic.Pointer[load.Status]
}

// Serve takes over a listener until Close.
func Serve(listener net.Listener) *Server {
	s, registry, routes := &Server{}, prometheus.NewRegistry(), http.NewServeMux()
	registry.MustRegister(s)
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	s.server = &http.Server{Handler: routes, ReadTimeout: time.Minute, WriteTimeout: time.Minute}
	go func() { _ = s.server.Serve(listener) }() // It retries what can be retried, and ends with Close.
	return s
}

// Close stops serving.
func (s *Server) Close() error { return s.server.Close() }

// Show replaces the status.
func (s *Server) Show(status load.Status) { s.status.Store(&status) }

// Describe implements prometheus.Collector. It describes nothing, since operations and daemons come and go.
func (*Server) Describe(chan<- *prometheus.Desc) {}

// Collect implements prometheus.Collector.
func (s *Server) Collect(out chan<- prometheus.Metric) {
	status := s.status.Load()
	if status == nil {
		status = &load.Status{}
	}
	c := collector{out}
	c.gauge("stage", "The stage of the step, or the level of the search, from 1.", float64(status.Stage))
	c.gauge("minions_online", "Virtual minions that are connected.", float64(status.Online))
	c.gauge("minions_wanted", "Virtual minions that the stage asks for.", float64(status.Wanted))
	c.gauge("generator_cpu_cores", "CPU that saltsim itself used in the last second.", status.GeneratorCPU)
	c.gauge("generator_lag_seconds", "The longest that its work waited for a core in the last second.", status.Lag.Seconds())
	for _, op := range status.Operations {
		c.operation(op)
	}
	for cmd, n := range status.Resent {
		c.send(prometheus.CounterValue, "resent_total", "Requests that minions sent again for want of an answer.", float64(n), "command", cmd)
	}
	for _, threshold := range status.Thresholds {
		for _, state := range load.ThresholdStates {
			is := 0.0
			if state == threshold.State {
				is = 1
			}
			c.gauge("threshold", "1 for the state that a threshold is in.", is, "threshold", threshold.Name, "state", string(state))
		}
	}
	for _, d := range status.Daemons {
		c.gauge("daemon_cpu_cores", "CPU that a daemon's processes used in the last second.", d.CPU, "node", d.Node)
		c.gauge("daemon_memory_bytes", "Their memory (PSS).", float64(d.Memory), "node", d.Node)
		c.gauge("daemon_descriptors", "Their open descriptors.", float64(d.Descriptors), "node", d.Node)
	}
}

type collector struct{ out chan<- prometheus.Metric }

func (c collector) operation(op load.OperationStatus) {
	total := op.Total
	for outcome, n := range map[string]int{
		"ok": total.Count - total.Failed - total.Errors, "failed": total.Failed, "error": total.Errors, "dropped": total.Dropped + total.Skipped,
	} {
		c.send(prometheus.CounterValue, "operations_total", "Operations that have ended, once for each minion.", float64(n), "operation", op.Name, "outcome", outcome)
	}
	c.gauge("in_flight", "Starts of an operation that have not ended.", float64(op.InFlight), "operation", op.Name)
	c.gauge("oldest_in_flight_seconds", "How long ago the first of them was due.", op.Oldest.Seconds(), "operation", op.Name)
	if op.Recent.Count == 0 {
		return
	}
	for quantile, took := range map[string]time.Duration{"0.5": op.Recent.P50, "0.95": op.Recent.P95, "0.99": op.Recent.P99, "1": op.Recent.Max} {
		c.gauge("latency_seconds", "Latency of the operations that ended in the last 10 s.", took.Seconds(), "operation", op.Name, "quantile", quantile)
	}
}

func (c collector) gauge(name, help string, figure float64, labels ...string) {
	c.send(prometheus.GaugeValue, name, help, figure, labels...)
}

// send takes the labels as pairs of a name and a value.
func (c collector) send(kind prometheus.ValueType, name, help string, figure float64, labels ...string) {
	fixed := prometheus.Labels{}
	for i := 0; i < len(labels); i += 2 {
		fixed[labels[i]] = labels[i+1]
	}
	description := prometheus.NewDesc("saltsim_load_"+name, help, nil, fixed)
	metric, err := prometheus.NewConstMetric(description, kind, figure)
	if err != nil {
		metric = prometheus.NewInvalidMetric(description, err)
	}
	c.out <- metric
}
