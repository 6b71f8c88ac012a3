package profile_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/sim/x/document"
	"github.com/saltsim/saltsim/sim/x/profile"
)

func TestProfile(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "profile")
}

func must[T any](result T, err error) T {
	GinkgoHelper()
	Expect(err).NotTo(HaveOccurred())
	return result
}

func parse(text string) (*profile.Profile, error) { return profile.Parse("p.yaml", []byte(text)) }

const sample = `format: 1
salt: 3008
startup: 5s
grains: {city: Zürich, os: Arch}
mixes:
  role:
    - {weight: 3, grains: {role: web}}
    - {grains: {role: 数据库}}
  site:
    - grains: {site: east}
    - grains: {site: west}
functions:
  state.apply: &slow
    duration: {min: 2s, p50: 4s, max: 1m}
    size: 40 KB
    fails: 1.5%
  pkg.upgrade: {<<: *slow, size: 1KiB}
`

var _ = Describe("A profile", func() {
	DescribeTable("reads the same however it was saved", func(text string) {
		p := must(parse(text))
		Expect(p.Salt).To(Equal(3008))
		Expect(p.Startup.At(0.5)).To(BeEquivalentTo(5 * time.Second))
		Expect(p.Grains.At("city")).To(Equal("Zürich"))
		highstate, _ := p.Function("state.highstate")
		Expect(highstate.Fails).To(Equal(0.015))
		Expect(highstate.Size.At(0.3)).To(BeEquivalentTo(40 << 10))
		upgrade, _ := p.Function("pkg.upgrade")
		Expect(upgrade.Size.At(1)).To(BeEquivalentTo(1024))
		for share, want := range map[float64]time.Duration{0: 2 * time.Second, 0.25: 3 * time.Second, 0.75: 32 * time.Second, 1: time.Minute} {
			Expect(upgrade.Duration.At(share)).To(BeEquivalentTo(want))
		}
	},
		Entry("plainly", sample),
		Entry("with CRLF and a byte order mark", "\ufeff"+strings.ReplaceAll(sample, "\n", "\r\n")),
	)

	It("reads values as Salt's YAML does, and takes 0 without a unit", func() {
		p := must(parse("format: 1\nsign_returns: yes\nstartup: 0\ngrains: {managed: on, rack: '12', at: 1:30}\nmixes:\n" +
			"functions: {a.b: {duration: 2 s, size: 0, fails: 0}, c.d: {size: 1.5 mb}, e.f: {returns: [no]}}"))
		Expect(p.Minion.At("minion_sign_messages")).To(BeTrue())
		Expect(p.Grains.At("managed")).To(BeTrue())
		Expect(p.Grains.At("at")).To(BeEquivalentTo(90))
		Expect(must(parse("format: 1\ngrains:\n  motd: >\n    a\n     b\n")).Grains.At("motd")).To(Equal("a\n b\n"))
		Expect(must(parse("format: 1\ngrains: {motd: salt://motd?saltenv=dev}")).Grains.At("motd")).To(Equal("salt://motd?saltenv=dev"))
		Expect(p.Grains.At("rack")).To(Equal("12"))
		Expect(p.Functions["a.b"].Duration.At(1)).To(BeEquivalentTo(2 * time.Second))
		Expect(p.Functions["c.d"].Size.At(1)).To(BeEquivalentTo(3 << 19))
		Expect(p.Functions["e.f"].Returns).To(Equal([]any{false}))
	})

	It("lays its minion options over a site's and Salt's defaults", func() {
		p := must(parse("format: 1\nminion: {auth_timeout: 60, return_retry_timer_max: null}"))
		options := must(profile.OptionsOf(value.NewMap("auth_timeout", int64(30), "return_retry_timer", 2.5, "log_level", "info"), p.Minion))
		Expect(options).To(And(HaveField("AuthTimeout", profile.Seconds(60)), HaveField("AuthTries", 7)))
		Expect(options.ReturnTimeout(0.9)).To(Equal(2500 * time.Millisecond))
		standard := must(profile.OptionsOf())
		Expect([]time.Duration{standard.ReturnTimeout(0), standard.ReturnTimeout(0.999)}).To(Equal([]time.Duration{5 * time.Second, 10 * time.Second}))
		Expect(standard.Caveats()).To(BeEmpty())
	})

	It("says which settings do less in Salt than they seem to", func() {
		options := must(profile.OptionsOf(value.NewMap("return_retry_timer", int64(30), "random_reauth_delay", int64(60))))
		Expect(options.ReturnTimeout(0.9)).To(Equal(5 * time.Second))
		Expect(options.Caveats()).To(ConsistOf(ContainSubstring("does not spread"), ContainSubstring("raise both")))
	})

	DescribeTable("refuses a minion option that would do nothing, or spin", func(option, message string) {
		Expect(parse("format: 1\nminion:\n  " + option)).Error().To(MatchError(And(HavePrefix("p.yaml:3:"), ContainSubstring(message))))
	},
		Entry(nil, "auth_timeot: 5", `"auth_timeout"`),
		Entry(nil, "auth_timeout: 5s", "auth_timeout"),
		Entry(nil, "auth_timeout: 0", "above 0"),
		Entry(nil, "recon_max: -1", "from 0"),
		Entry(nil, "return_retry_timer: .inf", "from 0"),
	)

	It("deals its mixes out in their shares, independently, in any part of the fleet", func() {
		p := must(parse(sample))
		for _, first := range []int{1, 70_001} {
			counts := map[string]int{}
			for number := first; number < first+800; number++ {
				grains := p.GrainsOf(7, number, nil)
				counts[fmt.Sprint(grains.At("role"), " ", grains.At("site"), " ", grains.At("os"))]++
			}
			Expect(counts).To(HaveLen(4))
			for kind, want := range map[string]int{"web east Arch": 300, "web west Arch": 300, "数据库 east Arch": 100, "数据库 west Arch": 100} {
				Expect(counts[kind]).To(BeNumerically("~", want, 10))
			}
		}
	})

	It("leaves the default as it was, with grains of a real minion's size", func() {
		must(parse(sample))
		grains := profile.Default().GrainsOf(1, 1, nil)
		Expect(grains.At("os")).To(BeElementOf("Debian", "Ubuntu", "Rocky"))
		Expect(len(must(value.Pack(grains, value.Network)))).To(BeNumerically("~", 3200, 500))
	})

	It("is found as a file, or else among the built-in ones", func() {
		dir := GinkgoT().TempDir()
		for _, name := range profile.Names() {
			must(profile.Parse(name, must(profile.Read(name, dir))))
		}
		Expect(os.WriteFile(filepath.Join(dir, "default"), []byte(sample), 0o600)).To(Succeed())
		Expect(profile.Read("default", dir)).To(BeEquivalentTo(sample))
		Expect(profile.Read("typo", dir)).Error().To(MatchError(ContainSubstring("datacenter, default")))
	})

	DescribeTable("names the line and the cause of each mistake", func(text string, want ...string) {
		_, err := parse(text)
		Expect(err).To(HaveOccurred())
		lines := strings.Split(err.Error(), "\n")
		Expect(lines).To(HaveLen(len(want)), err.Error())
		for i := range want {
			Expect(lines[i]).To(MatchRegexp("^p.yaml:" + want[i]))
		}
	},
		Entry(nil, "", "1: .*format: 1"),
		Entry(nil, "# x\nformat: 2\nnew: 1", `2: format: this release reads format 1, not "2"`),
		Entry(nil, "format: 1\nfunctions:\n\ta.b: {}", "3: .*line 3 is indented with a tab"),
		Entry(nil, "```yaml\nformat: 1\n```", "1: not valid YAML"),
		Entry(nil, "format: '1'", "1: .*its quotes make text"),
		Entry(nil, "format: 1\nsalt: 3006\nsalt: 3008", "3: .*salt"),
		Entry(nil, "format: 1\nsalt: 3005\nfunction: {}", "2: salt: expected 3006", `3: unknown key "function".*functions`),
		Entry(nil, "format: 1\nfunctions:\n  a.b:\n    duration: 5\n    size: 40\n    fails: 0.01",
			`4: duration: expected a duration with a unit.* got "5"$`, "5: size: expected a size with a unit", "6: fails: expected a percentage with its sign"),
		Entry(nil, "format: 1\nfunctions:\n  a.b: &x\n    duration: -1s\n  c.d: {<<: *x}", "4: duration: "),
		Entry(nil, "format: 1\nfunctions:\n  a.b:\n    size:\n      p50: 2KB\n      max: 1KB", `5: size: "min" is missing`, "6: max: must not be less than p50"),
		Entry(nil, "format: 1\nfunctions:\n  a.b: {size: 17MiB, fails: 101%}", "3: size: .*at most 16MiB", "3: fails"),
		Entry(nil, "format: 1\nfunctions:\n  ping: {}\n  state.sls: {returns: 1}", "3: ping: .*module.function", "4: returns: .*state tree"),
		Entry(nil, "format: 1\nmixes:\n  a: []\n  b:\n    - weight: 0\n    - {role: web}", "3: a: .*one choice", "5: weight: ", `6: unknown key "role"`),
		Entry(nil, "format: 1\ngrains: {id: x}\nmine: network.ip_addrs", "2: id: saltsim sets", "3: mine: expected a list"),
		Entry(nil, "format: 1\ngrains: &a {b: *a}", "2: "),
		Entry("a file that is too large", "format: 1\n#"+strings.Repeat("x", document.MaxFileSize), "1: the file is larger"),
	)
})

func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Fuzz(func(t *testing.T, text string) {
		p, err := parse(text)
		if err != nil {
			return
		}
		p.GrainsOf(1, 1, nil)
		for name, function := range p.Functions {
			if size := function.Size.At(0.5); size < 0 || size > profile.MaxResultSize || function.Duration.At(0.5) < 0 {
				t.Errorf("%s has a cost out of range: %v", name, function)
			}
		}
	})
}
