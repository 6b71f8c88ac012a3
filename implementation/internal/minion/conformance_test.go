package minion_test

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/host/hostinfo"
	"github.com/saltsim/saltsim/implementation/internal/tools/cli"
	"github.com/saltsim/saltsim/implementation/internal/tools/cli/command"
	"github.com/saltsim/saltsim/implementation/value"
)

// A conformanceCase is one salt-call with the answer recorded from Salt 3006.16.
// @WORK@ stands for its temporary folder.
type conformanceCase struct {
	Name string `salt:"name"`
	Area string `salt:"area"`
	// Files maps paths to text, or to content and mode.
	Files  *value.Map `salt:"files"`
	Before [][]string `salt:"before"`
	Args   []string   `salt:"args"`

	Status int `salt:"rc"`
	// Want is the JSON answer or, with Text, the exact output. An error case has Mentions instead.
	Want     any    `salt:"want"`
	Text     bool   `salt:"text"`
	Mentions string `salt:"mentions"`
	// Tree is everything left under out/.
	Tree *value.Map `salt:"tree"`

	work string
}

const conformanceConfig = `id: web01.example.test
file_client: local
root_dir: @WORK@/root
file_roots: {base: [@WORK@/salt]}
pillar_roots: {base: [@WORK@/pillar]}
grains:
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

var _ = Describe("salt-call, against answers recorded from Salt", func() {
	files, _ := filepath.Glob("testdata/conformance/*.jsonl")
	It("has its cases", func() { Expect(files).To(ContainElement(HaveSuffix("/cases.jsonl"))) })
	for _, file := range files {
		for line := range strings.Lines(hostinfo.Text(file)) {
			var c conformanceCase
			parsed, err := value.ParseJSON([]byte(line))
			err = cmp.Or(err, value.Decode(parsed, &c))
			It(c.Name, Label("conformance", c.Area), func() {
				Expect(err).NotTo(HaveOccurred())
				c.check()
			})
		}
	}
})

func (c *conformanceCase) check() {
	c.build()
	for _, args := range c.Before {
		status, stdout, stderr := c.call(args)
		Expect(status).To(BeZero(), stdout+stderr)
	}
	args := c.Args
	if !c.Text {
		args = append([]string{"--out=json"}, args...)
	}
	status, stdout, stderr := c.call(args)
	switch {
	case c.Mentions != "":
		Expect(stdout + stderr).To(ContainSubstring(c.Mentions))
	case c.Text:
		stdout = regexp.MustCompile(`\d\d:\d\d:\d\d\.\d+`).ReplaceAllString(stdout, "@TIME@")
		Expect(regexp.MustCompile(`(Duration:|Total run time:) +[\d.]+ +m?s`).ReplaceAllString(stdout, "$1 @DURATION@")).To(Equal(c.Want))
	default:
		answer, err := value.ParseJSON([]byte(stdout))
		Expect(err).NotTo(HaveOccurred(), stdout+stderr)
		Expect(canonical(normalise(at(answer, "local")))).To(Equal(canonical(c.Want)))
	}
	Expect(status).To(Equal(c.Status), stdout+stderr)
	Expect(canonical(c.snapshot())).To(Equal(canonical(c.Tree.Clone())))
}

func (c *conformanceCase) build() {
	c.work = must(filepath.EvalSymlinks(GinkgoT().TempDir()))
	DeferCleanup(func(mask int) { syscall.Umask(mask) }, syscall.Umask(0o022))
	DeferCleanup(os.Chdir, must(os.Getwd()))
	Expect(os.Chdir(c.work)).To(Succeed())
	for _, folder := range []string{"salt", "pillar", "root", "out"} {
		Expect(os.Mkdir(folder, 0o755)).To(Succeed())
	}
	write("etc/minion", c.expand(conformanceConfig))
	for name, spec := range c.Files.All() {
		if _, isText := spec.(string); isText {
			spec = value.NewMap("content", spec, "mode", "0644")
		}
		path := write(name.(string), c.expand(at(spec, "content").(string)))
		Expect(syscall.Chmod(path, uint32(must(strconv.ParseUint(at(spec, "mode").(string), 8, 32))))).To(Succeed())
	}
}

func (c *conformanceCase) expand(text string) string {
	return strings.ReplaceAll(text, "@WORK@", c.work)
}
func (c *conformanceCase) mask(text string) string { return strings.ReplaceAll(text, c.work, "@WORK@") }

func (c *conformanceCase) call(args []string) (status int, stdout, stderr string) {
	argv := []string{"salt-call", "-c", filepath.Join(c.work, "etc"), "--local"}
	for _, arg := range args {
		argv = append(argv, c.expand(arg))
	}
	out, errs := gbytes.NewBuffer(), gbytes.NewBuffer()
	status = cli.Run(context.Background(), argv, command.Streams{Stdin: strings.NewReader(""), Stdout: out, Stderr: errs}, cli.Parts{})
	return status, c.mask(string(out.Contents())), c.mask(string(errs.Contents()))
}

func (c *conformanceCase) snapshot() *value.Map {
	tree := value.NewMap()
	Expect(filepath.WalkDir("out", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == "out" {
			return err
		}
		described := value.NewMap("mode", fmt.Sprintf("%04o", must(entry.Info()).Sys().(*syscall.Stat_t).Mode&0o7777))
		if entry.Type() == fs.ModeSymlink {
			described = value.NewMap("link", c.mask(must(os.Readlink(path))))
		} else if !entry.IsDir() {
			described.Set("content", c.mask(string(must(os.ReadFile(path)))))
		}
		tree.Set(path, described)
		return nil
	})).To(Succeed())
	return tree
}

// canonical is compared as text, which keeps 1, 1.0 and true apart.
func canonical(v any) string {
	return must(pyval.JSON(v, pyval.JSONOptions{Indent: 1, SortKeys: true}))
}

// normalise masks process and job ids, and reduces a state run to key, result and changes, in run order.
func normalise(v any) any {
	if items, ok := v.([]any); ok {
		for i, item := range items {
			items[i] = normalise(item)
		}
	}
	entries, ok := v.(*value.Map)
	if !ok {
		return v
	}
	order := func(key any) any { return at(entries.At(key), "__run_num__") }
	if keys := entries.Keys(); len(keys) > 0 && !slices.ContainsFunc(keys, func(key any) bool { return order(key) == nil }) {
		slices.SortStableFunc(keys, func(a, b any) int { return must(pyval.Compare(order(a), order(b))) })
		run := make([]any, len(keys))
		for i, key := range keys {
			run[i] = value.NewMap("key", key, "result", at(entries.At(key), "result"), "changes", normalise(at(entries.At(key), "changes")))
		}
		return run
	}
	for _, key := range entries.Keys() {
		volatile := map[any]any{"pid": "@PID@", "__pub_pid": "@PID@", "__pub_jid": "@JID@"}
		if masked, ok := volatile[key]; ok {
			entries.Set(key, masked)
		} else {
			entries.Set(key, normalise(entries.At(key)))
		}
	}
	return entries
}
