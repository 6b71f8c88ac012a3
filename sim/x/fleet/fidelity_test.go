package fleet_test

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/saltsim/saltsim/sim/x/profile"
)

// The master logs each request, and does none of the periodic work that would be charged to whichever fleet is slower.
const measuredMaster = `
log_level_logfile: trace
log_granular_levels: {salt: warning, salt.master: trace, salt.channel.server: info}
loop_interval: 3600
roots_update_interval: 3600`

var loggedRequest = regexp.MustCompile(`AES payload received with command (\w+)|Authentication request from`)

// expense is what some work cost the master.
type expense struct {
	requests map[string]int
	cpu      time.Duration
}

func (e *expense) total() (requests int) {
	for _, count := range e.requests {
		requests += count
	}
	return requests
}

// cpuOf sums the CPU clocks of a process and those below it, which are finer than the ticks in procfs.
func cpuOf(pid int) time.Duration {
	var used unix.Timespec
	if unix.ClockGettime(int32(^pid<<3|2), &used) != nil {
		return 0
	}
	total := time.Duration(used.Nano())
	for _, thread := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))) {
		children, _ := os.ReadFile(thread)
		for child := range strings.FieldsSeq(string(children)) {
			total += cpuOf(must(strconv.Atoi(child)))
		}
	}
	return total
}

// charge adds what work costs the master, less what it would have used idle in that time.
func (m *master) charge(e *expense, idleShare float64, work func()) {
	logFile, root := filepath.Join(m.dir, "var/log/salt/master"), m.process.Process.Pid
	logged, cpu, start := len(must(os.ReadFile(logFile))), cpuOf(root), time.Now()
	work()
	time.Sleep(300 * time.Millisecond) // A worker fires a return's event before it has stored the return.
	used, idle := cpuOf(root)-cpu, time.Duration(idleShare*float64(time.Since(start)))
	e.cpu += used - idle
	GinkgoWriter.Printf("the master used %v in %v, of which %v idle\n", used, time.Since(start), idle)
	for _, match := range loggedRequest.FindAllSubmatch(must(os.ReadFile(logFile))[logged:], -1) {
		if cmd := string(match[1]); cmd != "" {
			e.requests[cmd]++
		} else {
			e.requests["_auth"]++
		}
	}
}

var _ = Describe("Ten virtual minions", Label("real-salt"), func() {
	It("cost a real master within 20% of what ten real ones do", func() {
		salt := os.Getenv("SALTSIM_SALT")
		if salt == "" {
			Skip("SALTSIM_SALT does not name a directory of Salt's executables")
		}
		const count = 10
		version := strings.Fields(string(must(exec.Command(filepath.Join(salt, "salt-master"), "--version").Output())))[1]
		m := startMaster(salt, measuredMaster)
		// Requests cost the master less in a burst than spread out, so the virtual minions take as long as the real ones.
		var learned *profile.Profile
		startVirtual := func(prefix string) *watched {
			config := minions(prefix, count, "")
			config.Salt, config.Profile, config.OwnKeys = version, learned, true
			return m.startFleet(config)
		}
		// A worker loads its renderers and returners on first use.
		warming := startVirtual("simw-")
		m.run("simw-*", "state.apply")
		warming.stop()

		var daemons []*daemon
		for i := range count {
			// The patience keeps a busy machine from causing resends.
			daemons = append(daemons, newDaemon(salt, "minion", fmt.Sprintf("id: real-%05d\nmaster: 127.0.0.1\nmaster_port: %d\n"+
				"publish_port: %d\nauth_timeout: 120\nreturn_retry_timer: 120\nreturn_retry_timer_max: 130", i+1, m.port, m.publishPort)))
		}
		var virtual *watched
		start := map[string]func(){
			"real-": func() {
				events := must(m.client.Events(context.Background(), "salt/minion/real-"))
				defer events.Close()
				launched := time.Now()
				for _, d := range daemons {
					d.stop()
					d.start()
				}
				ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
				defer cancel()
				var took []time.Duration
				for range count {
					Expect(must(events.Next(ctx)).Tag).To(HaveSuffix("/start"))
					took = append(took, time.Since(launched))
				}
				learned = must(profile.Parse("startup.yaml", fmt.Appendf(nil, "format: 1\nstartup: {min: %v, max: %v}", took[0], took[count-1])))
			},
			"simv-": func() {
				events := must(m.client.Events(context.Background(), "salt/minion/simv-"))
				defer events.Close()
				if virtual != nil {
					virtual.stop()
				}
				virtual = startVirtual("simv-")
			},
		}
		job := func(function string, times int) func(string) {
			return func(prefix string) {
				for range times {
					Expect(m.run(prefix+"*", function)).To(And(HaveLen(count), HaveEach(HaveField("Retcode", 0))))
				}
			}
		}
		idle := &expense{requests: map[string]int{}}
		const rest = 5 * time.Second
		m.charge(idle, 0, func() { time.Sleep(rest) })

		var failures []string
		for _, phase := range []struct {
			name   string
			rounds int
			work   func(prefix string)
			// learns has the virtual minions take their durations from the real ones' jobs so far.
			learns bool
		}{
			{"start-up", 3, func(prefix string) { start[prefix]() }, false},
			{"ping", 3, job("test.ping", 4), true},
			{"first highstate", 1, job("state.apply", 1), true},
			{"later highstates", 2, job("state.apply", 1), false},
		} {
			actual, simulated := &expense{requests: map[string]int{}}, &expense{requests: map[string]int{}}
			for range phase.rounds {
				m.charge(actual, idle.cpu.Seconds()/rest.Seconds(), func() { phase.work("real-") })
				if phase.learns {
					lesson := must(profile.Learn(context.Background(), filepath.Join(m.dir, "var/cache/salt/master/jobs"), "sim"))
					learned = must(profile.Parse("learned.yaml", []byte(lesson.Text())))
					GinkgoWriter.Println(lesson.Text())
					start["simv-"]()
				}
				m.charge(simulated, idle.cpu.Seconds()/rest.Seconds(), func() { phase.work("simv-") })
			}
			AddReportEntry(phase.name, fmt.Sprintf("Salt %s, real and virtual: %d and %d requests, %v and %v of CPU (%+.0f%%)\n%v\n%v",
				version, actual.total(), simulated.total(), actual.cpu.Round(time.Millisecond), simulated.cpu.Round(time.Millisecond),
				100*(simulated.cpu.Seconds()/actual.cpu.Seconds()-1), actual.requests, simulated.requests))
			failures = append(failures, InterceptGomegaFailures(func() {
				Expect(actual.total()).To(BeNumerically(">=", count), phase.name)
				Expect(simulated.total()).To(BeNumerically("~", actual.total(), actual.total()/5), "requests for "+phase.name)
				Expect(simulated.cpu).To(BeNumerically("~", actual.cpu, actual.cpu/5), "CPU for "+phase.name)
			})...)
		}
		Expect(failures).To(BeEmpty())
	})
})
