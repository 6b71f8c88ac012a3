package profile_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/sim/x/profile"
)

var _ = Describe("Learning from a job cache in Salt's layout", func() {
	It("keeps durations, sizes and failure rates, and nothing that a job held", func() {
		jobs, published := GinkgoT().TempDir(), time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
		write := func(name string, content []byte, at time.Time) {
			path := filepath.Join(jobs, "ab", name)
			Expect(os.MkdirAll(filepath.Dir(path), 0o755)).To(Succeed())
			Expect(os.WriteFile(path, content, 0o600)).To(Succeed())
			Expect(os.Chtimes(path, at, at)).To(Succeed())
		}
		answer := func(function, minion string, after time.Duration, retcode int, result any) {
			write(function+"/jid", []byte("20260301120000000000"), published)
			write(function+"/.load.p", must(value.Pack(value.NewMap("fun", function, "arg", []any{"secret"}), value.Modern)), published)
			write(function+"/"+minion+"/return.p", must(value.Pack(value.NewMap("return", result, "retcode", retcode), value.Modern)), published.Add(after))
		}
		for i := range 5 {
			answer("cmd.run", fmt.Sprint("secret-", i), time.Duration(i+1)*time.Second, i/4, "secret")
			// These files were copied days later, so only the states tell how long they took.
			answer("state.apply", fmt.Sprint("secret-", i), 100*time.Hour, 0, value.NewMap(
				"secret", value.NewMap("duration", 1500.0), "another", value.NewMap("duration", 500*i), "skipped", value.NewMap()))
		}
		answer("cmd.run", "sim-00001", time.Hour, 1, "virtual")
		answer("cmd.run", "web-7", time.Hour, 1, "given away by its other job")
		answer("state.apply", "web-7", 0, 0, value.NewMap("a", value.NewMap("comment", "Simulated by saltsim: a was not examined")))
		answer("secret.typo", "secret-1", 0, 254, "'secret.typo' is not available.")
		answer("runner.jobs.active", "master", 0, 0, true)
		write("cmd.run/damaged/return.p", []byte{0xc1}, published)

		lesson := must(profile.Learn(context.Background(), jobs, func(id string) bool { return id == "sim-00001" }))
		Expect(lesson).To(And(HaveField("Returns", 10), HaveField("Unreadable", 1)))
		Expect(lesson.Text()).NotTo(ContainSubstring("secret"))
		learned := must(parse(lesson.Text())).Functions
		Expect(learned).To(HaveLen(2))
		seconds := func(s profile.Spread) []float64 {
			return []float64{time.Duration(s.At(0)).Seconds(), time.Duration(s.At(0.5)).Seconds(), time.Duration(s.At(1)).Seconds()}
		}
		Expect(seconds(learned["cmd.run"].Duration)).To(Equal([]float64{1, 3, 5}))
		Expect(seconds(learned["state.apply"].Duration)).To(Equal([]float64{1.5, 2.5, 3.5}))
		Expect(learned["cmd.run"].Size.At(0.5)).To(BeEquivalentTo(len("secret") + 1))
		Expect([]float64{learned["cmd.run"].Fails, learned["state.apply"].Fails}).To(Equal([]float64{0.2, 0}))
	})
})
