package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v3/mem"

	"github.com/saltsim/saltsim/reports/x/result"
)

// played is one whole command of saltsim.
type played struct {
	result.Run
	seconds float64
	// gigabytes is the most that the machine's available memory fell.
	gigabytes float64
}

// play insists on a pass from this build. The earlier one may fail, which is then part of the comparison.
func play(b *testing.B, side string, args ...string) played {
	available := func() float64 {
		memory, err := mem.VirtualMemory()
		if err != nil {
			b.Fatal(err)
		}
		return float64(memory.Available) / (1 << 30)
	}
	out := b.TempDir()
	cmd := exec.Command(programOf(b, side, "saltsim"), append(args, "--out", out)...)
	var printed []byte
	ended, free, start := make(chan error, 1), available(), time.Now()
	go func() {
		var err error
		printed, err = cmd.CombinedOutput()
		ended <- err
	}()
	var p played
	for {
		select {
		case <-time.After(time.Second):
			p.gigabytes = max(p.gigabytes, free-available())
		case failure := <-ended:
			p.seconds = time.Since(start).Seconds()
			text, err := os.ReadFile(filepath.Join(out, "result.json"))
			if err = cmp.Or(err, json.Unmarshal(text, &p.Run)); err != nil || failure != nil && side != before {
				b.Fatalf("%v\n%s", cmp.Or(failure, err), printed[max(0, len(printed)-8000):])
			}
			b.Log(p.Verdict)
			return p
		}
	}
}

// BenchmarkGenerator holds the cost of a load against that of the master that takes it.
func BenchmarkGenerator(b *testing.B) {
	eachBuild(b, func(b *testing.B, side string) {
		load := play(b, side, "load", "--minions", "9000", "--duration", "30s", "--runtime", "process").Scenarios[0].Load
		note(b, side, "Load of 9,000: generator's CPU (%)", 100*load.Generator.CPU, "generator-%")
		note(b, side, "Load of 9,000: master's CPU (%)", 100*load.Daemons[0].CPU, "master-%")
		for _, operation := range load.Operations {
			if operation.Name == "ping" {
				note(b, side, "Load of 9,000: p99 of ping (s)", operation.P99, "s/ping")
			}
		}
	})
}

// BenchmarkTree needs Docker, and 12 GB for the larger fleet.
func BenchmarkTree(b *testing.B) {
	for _, minions := range []int{30000, 100000} {
		b.Run(strconv.Itoa(minions), func(b *testing.B) {
			eachBuild(b, func(b *testing.B, side string) {
				p := play(b, side, "run", "syndic-tree", "--runtime", "docker", "--minions", strconv.Itoa(minions))
				note(b, side, fmt.Sprintf("Tree of %d: whole run (s)", minions), p.seconds, "s/run")
				note(b, side, fmt.Sprintf("Tree of %d: memory (GB)", minions), p.gigabytes, "GB")
			})
		})
	}
}

// BenchmarkCore is `make sim` once it has built. The last release's played one site at a time.
func BenchmarkCore(b *testing.B) {
	eachBuild(b, func(b *testing.B, side string) {
		args := []string{"run", "@core"}
		if side != before {
			args = append(args, "--jobs", "3")
		}
		note(b, side, "make sim (s)", play(b, side, args...).seconds, "s/run")
	})
}

// BenchmarkRequiredFile applies 5,000 states that each require a file of as many.
func BenchmarkRequiredFile(b *testing.B) {
	eachBuild(b, func(b *testing.B, side string) {
		r := &rig{B: b, dir: b.TempDir(), bin: b.TempDir()}
		r.write("minion", fmt.Sprintf("root_dir: %s\nfile_roots: {base: [%[1]s/salt]}\n", r.dir))
		r.write("salt/large.sls", "{% for n in range(5000) %}\nlarge-{{ n }}: test.nop\n{% endfor %}")
		r.write("salt/all.sls", "include: [large]\n{% for n in range(5000) %}\nall-{{ n }}: {test.nop: [require: [sls: large]]}\n{% endfor %}")
		r.check(exec.Command(programOf(b, side, "saltgo"), "link", r.bin).Run())
		start := time.Now()
		printed, err := exec.Command(filepath.Join(r.bin, "salt-call"), "-c", r.dir, "--local", "--out", "json", "state.apply", "all").Output()
		r.check(err)
		if ran := strings.Count(string(printed), "__run_num__"); ran != 10000 {
			b.Fatalf("%d states ran", ran)
		}
		note(b, side, "5,000 states that require 5,000 (s)", time.Since(start).Seconds(), "s/run")
	})
}
