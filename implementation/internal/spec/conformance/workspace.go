package conformance

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/base/yamldoc"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/host/subprocess"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/internal/tools/cli"
	"github.com/saltsim/saltsim/implementation/internal/tools/cli/command"
	"github.com/saltsim/saltsim/implementation/value"
)

const minionID = "web01.example.test"

const commonOptions = `file_roots: {base: [@WORK@/salt]}
pillar_roots: {base: [@WORK@/pillar]}
`

const minionGrains = `grains:
  kernel: Linux
  os: Debian
  os_family: Debian
  osrelease: '12'
  osmajorrelease: 12
  oscodename: bookworm
  ipv4: [127.0.0.1, 192.0.2.17]
  roles: [web, cache]
  site: {dc: ams1, rack: 7}
`

const masterlessOptions = "id: " + minionID + "\nmaster: 127.0.0.1\nfile_client: local\nenable_fqdns_grains: False\nroot_dir: @WORK@/root\n" +
	commonOptions + minionGrains

// A workspace is the temporary folder in which a case runs, with its sandbox or its daemons.
type workspace struct {
	dir        string
	install    salttest.Install
	sandbox    []string         // how to enter it, if the case has one
	site       *salttest.Master // nil without a master
	minionArgs []string         // how salt-call finds its minion
}

func newWorkspace(c *testCase, install salttest.Install) *workspace {
	w := &workspace{dir: must(filepath.EvalSymlinks(GinkgoT().TempDir())), install: install}
	w.minionArgs = []string{"-c", filepath.Join(w.dir, "etc"), "--local"}
	DeferCleanup(func(mask int) { syscall.Umask(mask) }, syscall.Umask(0o022))
	DeferCleanup(os.Chdir, must(os.Getwd()))
	Expect(os.Chdir(w.dir)).To(Succeed())
	GinkgoT().Setenv("PATH", filepath.Join(w.dir, "bin")+":"+os.Getenv("PATH"))
	for _, folder := range []string{"salt", "pillar", "root", "out"} {
		Expect(os.Mkdir(folder, 0o755)).To(Succeed())
	}
	w.write(file{path: "etc/minion", mode: plainMode, content: masterlessOptions})
	for _, f := range c.given {
		w.write(f)
	}
	for _, need := range c.needs {
		w.provide(need)
	}
	return w
}

func (w *workspace) provide(need string) {
	switch need {
	case "sandbox":
		w.sandbox = append(salttest.Sandbox(), "--wd="+w.dir)
	case "master":
		w.site = salttest.NewMaster(w.install, withOwn("master.yaml", w.expand(commonOptions)+"timeout: 60\n")).Start()
		minion := w.site.AddMinion(w.install, minionID, withOwn("minion.yaml", minionGrains)).Start()
		w.minionArgs = []string{"-c", minion.Dir}
	case "slow": // it has the label
	case "saltgo":
		if w.install != salttest.Go() {
			Skip("Salt cannot answer this case")
		}
	default:
		if subprocess.Which(need) == "" {
			Skip(need + " is not installed")
		}
	}
}

// withOwn lays the options of one of the case's files, if it has that file, over the usual ones.
func withOwn(path, usual string) string {
	options := must(yamldoc.Load([]byte(usual), "options")).(*value.Map)
	own, _ := must(yamldoc.Load([]byte(hostinfo.Text(path)), path)).(*value.Map)
	return yamldoc.Dump(pyval.Merge(options, own, "recurse", false), yamldoc.DumpOptions{})
}

func (w *workspace) write(f file) {
	Expect(os.MkdirAll(filepath.Dir(f.path), 0o755)).To(Succeed())
	Expect(os.WriteFile(f.path, []byte(w.expand(f.content)), 0o600)).To(Succeed())
	Expect(syscall.Chmod(f.path, uint32(must(strconv.ParseUint(f.mode, 8, 32))))).To(Succeed())
}

// places pairs each placeholder with its folder.
func (w *workspace) places() map[string]string {
	places := map[string]string{"@WORK@": w.dir}
	if w.site != nil {
		places["@SITE@"] = w.site.Dir
	}
	return places
}

func (w *workspace) expand(text string) string {
	for placeholder, dir := range w.places() {
		text = strings.ReplaceAll(text, placeholder, dir)
	}
	return text
}

func (w *workspace) mask(text string) string {
	for placeholder, dir := range w.places() {
		text = strings.ReplaceAll(text, dir, placeholder)
	}
	return text
}

// run runs one of Salt's tools, or sh.
func (w *workspace) run(tool string, words ...string) salttest.Result {
	var args []string
	switch tool {
	case "salt-call":
		args = slices.Clone(w.minionArgs)
	case "salt", "salt-run":
		Expect(w.site).NotTo(BeNil(), "the case must say that it needs a master")
		args = []string{"-c", w.site.Dir}
	}
	for _, word := range words {
		args = append(args, w.expand(word))
	}
	// One command may make dozens of calls, and Salt loads its modules again for each state.single.
	ctx, cancel := context.WithTimeout(context.Background(), 5*salttest.Patience)
	defer cancel()
	stdout, stderr := gbytes.NewBuffer(), gbytes.NewBuffer()
	var status int
	if tool == "salt-call" && w.install == salttest.Go() && w.sandbox == nil {
		// Most cases are this one call, and a process would cost more than the case.
		streams := command.Streams{Stdin: strings.NewReader(""), Stdout: stdout, Stderr: stderr}
		status = cli.Run(ctx, append([]string{tool}, args...), streams, cli.Parts{})
	} else {
		argv := slices.Concat(w.sandbox, []string{w.program(tool)}, args)
		process := exec.CommandContext(ctx, argv[0], argv[1:]...)
		process.Env, process.Stdout, process.Stderr = w.install.Command(ctx, "salt-call").Env, stdout, stderr
		err := process.Run()
		Expect(process.ProcessState).NotTo(BeNil(), fmt.Sprint(err))
		status = process.ProcessState.ExitCode()
	}
	return salttest.Result{Status: status, Stdout: w.mask(string(stdout.Contents())), Stderr: w.mask(string(stderr.Contents()))}
}

func (w *workspace) program(tool string) string {
	if tool == "sh" {
		return tool
	}
	return w.install.Path(tool)
}

// left returns everything under out/.
func (w *workspace) left() (files []file) {
	Expect(filepath.WalkDir("out", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "out" {
			return err
		}
		f := file{path: path, mode: fmt.Sprintf("%04o", must(entry.Info()).Sys().(*syscall.Stat_t).Mode&0o7777)}
		switch {
		case entry.Type() == fs.ModeSymlink:
			f = file{path: path, link: w.mask(must(os.Readlink(path)))}
		case entry.IsDir():
			f.path += "/"
		default:
			f.content = w.mask(string(must(os.ReadFile(path))))
		}
		files = append(files, f)
		return nil
	})).To(Succeed())
	return files
}
