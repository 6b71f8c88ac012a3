package bench

import (
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

const minionMemory = "Memory per minion: Salt's real one, a virtual one (KB)"

func BenchmarkMaster(b *testing.B) {
	const minions = 1000
	besideSalt(b, func(b *testing.B, side string) {
		r := newRig(b, side, zeromq)
		joining := r.spend(func() { r.join(minions) })
		took, perReturn := r.pings("*", minions)
		note(b, side, "Master CPU per test.ping return (ms)", 1000*perReturn, "cpu-ms/return")
		note(b, side, "Master CPU per minion joining (ms)", 1000*joining.Seconds()/minions, "cpu-ms/join")
		note(b, side, "Ping of 1,000 minions (ms)", 1000*took, "ms/ping")
		note(b, side, "Master memory, 1,000 minions (MB)", megabytes(r.master), "MB")
	})
}

func BenchmarkCommand(b *testing.B) {
	besideSalt(b, func(b *testing.B, side string) {
		r := newRig(b, side, zeromq)
		minion := r.start(filepath.Join(r.bin, "salt-minion"), "-c", r.dir)
		answers := func() bool {
			output, _ := exec.Command(filepath.Join(r.bin, "salt"), "-c", r.dir, "*", "test.ping").Output()
			return strings.Contains(string(output), "True")
		}
		r.until("the minion's answer", answers)
		r.awaitIdle()
		var times []float64
		for begun := time.Now(); len(times) < 5 || time.Since(begun) < 2*time.Second; {
			start := time.Now()
			if !answers() {
				b.Fatal("the minion did not answer")
			}
			times = append(times, time.Since(start).Seconds())
		}
		note(b, side, "salt '*' test.ping, one minion (ms)", 1000*median(times), "ms/command")
		if side == salt {
			note(b, side, minionMemory, 1024*megabytes(minion), "KB/minion")
		}
	})
}

// BenchmarkVirtualMinion divides a whole process by its minions, once they have joined and answered some pings.
func BenchmarkVirtualMinion(b *testing.B) { eachBuild(b, virtualMinion) }

func virtualMinion(b *testing.B, side string) {
	const minions = 5000
	r := newRig(b, saltgo, zeromq)
	swarm := r.start(programOf(b, side, "saltsim"), "swarm", "--master", r.requestPort(), "--minions", strconv.Itoa(minions), "--key", filepath.Join(r.dir, "key.pem"))
	r.until("the fleet's pillar", func() bool {
		cached, _ := filepath.Glob(filepath.Join(r.dir, "var/cache/salt/master/minions/*"))
		time.Sleep(time.Second)
		return len(cached) == minions
	})
	r.awaitIdle()
	r.pings("sim-*", minions)
	note(b, side, minionMemory, 1024*megabytes(swarm)/minions, "KB/minion")
}
