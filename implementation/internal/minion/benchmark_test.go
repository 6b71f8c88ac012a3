package minion_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/host/atomicfile"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

// These benchmarks put saltgo beside the Salt whose executables SALTSIM_SALT names:
//
//	SALTSIM_SALT=DIR go test ./implementation/internal/minion -run '^$' -bench Beside -benchtime 5x
//
// Each side is served by its own master.

const managedFiles = 200

// A bench is one side's executables and a folder for its configuration.
type bench struct {
	*testing.B
	bin, dir string
}

// beside runs measure on both sides, and reports how many times smaller saltgo's figure is.
func beside(b *testing.B, measure func(bench) float64) {
	built := b.TempDir()
	build := exec.Command("go", "build", "-o", built+"/saltgo", "../../cmd/saltgo")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	for _, cmd := range []*exec.Cmd{build, exec.Command(built+"/saltgo", "link", built)} {
		if output, err := cmd.CombinedOutput(); err != nil {
			b.Fatalf("%v: %v\n%s", cmd, err, output)
		}
	}
	var salts float64
	b.Run("salt", func(b *testing.B) {
		if os.Getenv("SALTSIM_SALT") == "" {
			b.Skip("SALTSIM_SALT does not name a directory of Salt's executables")
		}
		salts = measure(newBench(b, os.Getenv("SALTSIM_SALT")))
	})
	b.Run("saltgo", func(b *testing.B) {
		if ours := measure(newBench(b, built)); salts > 0 {
			b.ReportMetric(salts/ours, "times-less")
		}
	})
}

func newBench(b *testing.B, bin string) bench {
	dir, err := os.MkdirTemp("", "bench") // short, for the sockets' sake
	s := bench{b, bin, dir}
	s.check(err)
	b.Cleanup(func() { os.RemoveAll(dir) })
	ports := salttest.FreePorts(2)
	shared := fmt.Sprintf("root_dir: %[1]s\nenable_fqdns_grains: false\nenable_gpu_grains: false\n"+
		"file_roots: {base: [%[1]s/salt]}\npillar_roots: {base: [%[1]s/pillar]}\n", dir)
	s.write("master", shared+fmt.Sprintf("interface: 127.0.0.1\nret_port: %d\npublish_port: %d\nworker_threads: 3\nauto_accept: true\n", ports[0], ports[1]))
	s.check(os.MkdirAll(dir+"/etc/salt/pki/minion", 0o700)) // Salt's salt-call does not create it
	s.write("minion", shared+fmt.Sprintf("id: bench\nmaster: 127.0.0.1\nmaster_port: %d\n", ports[0]))
	return s
}

func (s bench) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s bench) write(name, text string) {
	s.check(atomicfile.Write(filepath.Join(s.dir, name), []byte(text), 0o644))
}

func (s bench) command(tool string, args ...string) *exec.Cmd {
	return exec.Command(filepath.Join(s.bin, tool), append([]string{"-c", s.dir}, args...)...)
}

// start runs a daemon until the benchmark ends, and returns its process group.
func (s bench) start(tool string) int {
	daemon := s.command(tool)
	daemon.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	s.check(daemon.Start())
	s.Cleanup(func() {
		_ = syscall.Kill(-daemon.Process.Pid, syscall.SIGKILL)
		_ = daemon.Wait()
	})
	return daemon.Process.Pid
}

// until repeats a tool until its output holds want.
func (s bench) until(want, tool string, args ...string) {
	for deadline := time.Now().Add(salttest.Patience); ; time.Sleep(200 * time.Millisecond) {
		output, _ := s.command(tool, args...).CombinedOutput()
		if strings.Contains(string(output), want) {
			return
		}
		if time.Now().After(deadline) {
			s.Fatalf("%s %v never printed %q:\n%s", tool, args, want, output)
		}
	}
}

// seconds measures a salt-call, whose output must hold want every time.
func (s bench) seconds(want string, args ...string) float64 {
	s.until(want, "salt-call", args...)
	for s.Loop() {
		if output, err := s.command("salt-call", args...).CombinedOutput(); err != nil || !strings.Contains(string(output), want) {
			s.Fatalf("%v\n%s", err, output)
		}
	}
	return s.Elapsed().Seconds() / float64(s.N)
}

func BenchmarkBesideLocalPing(b *testing.B) {
	beside(b, func(s bench) float64 { return s.seconds("True", "--local", "test.ping") })
}

func BenchmarkBesideUnchangedStates(b *testing.B) {
	for _, templates := range []int{1, managedFiles} {
		b.Run(fmt.Sprintf("templates=%d", templates), func(b *testing.B) {
			beside(b, func(s bench) float64 {
				for i := range templates {
					s.write(fmt.Sprintf("salt/files/%d.j2", i), "# {{ grains.id }}\n{% for k, v in pillar.app.items() %}{{ k }}={{ v }}\n{% endfor %}n={{ n }}\n")
				}
				s.write("pillar/top.sls", "base: {'*': [app]}")
				s.write("pillar/app.sls", "app: {port: 80, name: shop}")
				s.write("salt/many.sls", fmt.Sprintf("{%% for n in range(%d) %%}\n%s/out/{{ n }}:\n  file.managed:\n"+
					"    - source: salt://files/{{ n %% %d }}.j2\n    - template: jinja\n    - makedirs: true\n    - context: {n: {{ n }}}\n{%% endfor %%}\n",
					managedFiles, s.dir, templates))
				s.start("salt-master")
				return s.seconds(fmt.Sprintf("Succeeded: %d\n", managedFiles), "state.apply", "many")
			})
		})
	}
}

// BenchmarkBesideIdleMinion adds up the memory of a minion's processes, 15 seconds after its last job.
func BenchmarkBesideIdleMinion(b *testing.B) {
	beside(b, func(s bench) float64 {
		s.start("salt-master")
		group := s.start("salt-minion")
		s.until("True", "salt", "bench", "test.ping")
		time.Sleep(15 * time.Second)
		var megabytes map[string]float64
		for s.Loop() {
			megabytes = memoryOfGroup(group)
		}
		s.ReportMetric(0, "ns/op")
		s.ReportMetric(megabytes["Rss:"], "RSS-MB")
		s.ReportMetric(megabytes["Pss:"], "PSS-MB")
		s.ReportMetric(megabytes["Anonymous:"], "anonymous-MB")
		return megabytes["Pss:"]
	})
}

func memoryOfGroup(group int) map[string]float64 {
	megabytes := map[string]float64{}
	folders, _ := filepath.Glob("/proc/[0-9]*")
	for _, folder := range folders {
		pid, _ := strconv.Atoi(filepath.Base(folder))
		if its, err := syscall.Getpgid(pid); err != nil || its != group {
			continue
		}
		for _, row := range hostinfo.Rows(folder + "/smaps_rollup") {
			kib, _ := strconv.ParseFloat(row[1], 64)
			megabytes[row[0]] += kib * 1024 / 1e6
		}
	}
	return megabytes
}
