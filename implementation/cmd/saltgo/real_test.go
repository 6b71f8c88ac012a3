package main_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

// words splits a command line at spaces; an underscore pair stands for a space inside a word.
func words(line string) []string {
	split := strings.Fields(line)
	for i := range split {
		split[i] = strings.ReplaceAll(split[i], "__", " ")
	}
	return split
}

var unsteady = regexp.MustCompile(`\d{20}|\d\d:\d\d:\d\d\.\d+| +[\d.]+ +m?s\b|"duration": [\d.]+`)

var _ = Describe("beside Salt's own tools, on Salt's master and minion", Label("real-salt"), Ordered, ContinueOnFailure, func() {
	var site *salttest.Master
	var jid, version string

	BeforeAll(func() {
		site = salttest.NewMaster(salttest.Real(), `
timeout: 30
gather_job_timeout: 3
nodegroups: {front: 'G@role:web and web*'}`)
		site.Write("minions/web1/grains", "sample:\n  "+strings.ReplaceAll(string(fixture.Must(os.ReadFile("../../internal/tools/output/testdata/sample.yaml"))), "\n", "\n  "))
		site.Write("salt/empty/deeper/file.txt", "text\n")
		site.Write("pillar/top.sls", "base: {'*': [common]}")
		site.Write("pillar/common.sls", "tier: {{ grains.get('role', 'none') }}")
		site.Write("salt/change.sls", "change: test.succeed_with_changes")
		site.Write("salt/orch.sls", orchestration)
		site.Write("salt/failing.sls", "apply: {salt.state: [tgt: web1, sls: nowhere]}\nkeys: {salt.wheel: [name: key.list, match: rej]}")
		site.Write("pki/minions_pre/new1", salttest.Key().Public().PEM())
		site.Write("pki/minions_rejected/bad1", salttest.Key().Public().PEM())
		site.AddMinion(salttest.Real(), "dead1", "")
		site.Start().AddMinion(salttest.Real(), "web1", "grains: {role: web}\nmine_functions: {test.echo: [ore]}").Start()
		version = site.Run("salt", "--version").Stdout
		site.Run("salt", "web1", "mine.update")
		jid = jobID.FindString(site.Run("salt", "--show-jid", "web1", "test.arg", "1", "a=b").Stdout)
	})

	both := func(line string) (theirs, ours salttest.Result) {
		args := words(strings.NewReplacer("JID", jid, "DIR", site.Dir).Replace(line))
		args = append([]string{args[0], "-c", site.Dir}, args[1:]...)
		theirs, ours = salttest.Real().Run("", args[0], args[1:]...), salttest.Go().Run("", args[0], args[1:]...)
		theirs.Stdout, ours.Stdout = unsteady.ReplaceAllString(theirs.Stdout, "#"), unsteady.ReplaceAllString(ours.Stdout, "#")
		return theirs, ours
	}

	for line := range strings.Lines(sameAsSalt) {
		line = strings.TrimSpace(line)
		It("prints and exits the same for "+line, func() {
			if change, changed := changedIn3008[line]; changed && strings.HasPrefix(version, "salt 3008") {
				Skip("saltgo follows Salt 3006 and 3007, and 3008 " + change)
			}
			theirs, ours := both(line)
			if strings.HasSuffix(line, "orchestrate failing") && !strings.Contains(theirs.Stdout, "returned errors") {
				Skip("this release is older than the fix that gives the minion's reason in the comment")
			}
			Expect(ours.Stdout).To(BeComparableTo(theirs.Stdout), "%s\nSalt: %s", ours.Stderr, theirs.Stderr)
			Expect(ours.Status).To(Equal(theirs.Status), ours.Stderr)
		})
	}

	DescribeTable("fails where Salt exits with 0", func(line string) {
		theirs, ours := both(line)
		Expect([]int{theirs.Status, ours.Status}).To(Equal([]int{0, 1}), "%v\n%v", theirs, ours)
	},
		EntryDescription("%s"),
		Entry(nil, "salt web1 test.ping -a sharedsecret --username nobody --password wrong"),
		Entry(nil, "salt-run no.such"),
		Entry(nil, "salt-run jobs.lookup_jid"),
		Entry(nil, "salt-cp web1 DIR/master DIR/master/below"),
	)

	It("prints a batch without the job id and retcode that Salt shows as if they were minions", func() {
		theirs, ours := both("salt web1 test.ping -b 1")
		Expect(ours.Stdout).To(Equal(strings.Replace(theirs.Stdout, "jid:\n    #\nretcode:\n    0\n", "", 1)))
	})

	It("accepts, rejects and deletes keys with the same words", func() {
		for _, line := range []string{"-y -a tmp*", "-y -r tmp1", "-y -d tmp1,tmp2", "-y -a bad2 --include-rejected"} {
			var results []string
			for _, install := range []salttest.Install{salttest.Real(), salttest.Go()} {
				for _, path := range []string{"minions_pre/tmp1", "minions_pre/tmp2", "minions_rejected/bad2"} {
					for _, state := range []string{"minions", "minions_rejected"} {
						Expect(os.RemoveAll(filepath.Join(site.Dir, "pki", state, filepath.Base(path)))).To(Succeed())
					}
					site.Write("pki/"+path, salttest.Key().Public().PEM())
				}
				result := install.Run("", "salt-key", words("-c "+site.Dir+" --rotate-aes-key=False "+line)...)
				results = append(results, result.Stdout+salttest.Go().Run("", "salt-key", "-c", site.Dir).Stdout)
			}
			Expect(results[1]).To(Equal(results[0]), line)
		}
	})
})

var changedIn3008 = map[string]string{
	"salt web1 grains.get sample:list --out=newline_values_only": "lacks the outputter",
	"salt web1 test.ping --out=quiet":                            "lacks the outputter",
	"salt -L web1,dead1 test.ping -t 3 --hide-timeout":           "shows the silent minion anyway",
	"salt-key -L --out=json":                                     "orders the states differently",
	"salt-key -f web*":                                           "prints other fingerprints",
	"salt-key -F":                                                "prints other fingerprints",
}

// The job listings come first, since Salt's fail once its cache holds a compound command.
const sameAsSalt = `salt-run jobs.list_jobs search_function=test.arg
salt-run jobs.last_run function=test.arg
salt web1 grains.get sample
salt web1 grains.get sample --force-color
salt web1 grains.get sample --out=json
salt web1 grains.get sample --out=json --out-indent=-1
salt web1 grains.get sample --out=json --out-indent=0
salt web1 grains.get sample --out=yaml
salt web1 grains.get sample --out=yaml --out-indent=4
salt web1 grains.get sample --out=yaml --out-indent=-1
salt web1 grains.get sample --out=txt
salt web1 grains.get sample --out=raw
salt web1 grains.get sample --out=pprint
salt web1 grains.get sample:records --out=table
salt web1 grains.get sample:list --out=newline_values_only
salt web1 test.ping --out=quiet
salt web1 test.ping --summary -v
salt web1 test.ping --show-jid
salt web1 test.ping --async
salt web1 test.false
salt web1 test.retcode 3 --force-color
salt web1 no.such
salt web1 test.arg_clean 1 two k=[3] n=007 --no-parse n
salt web1 test.echo,test.ping,test.arg_clean hello , , a,b
salt web1 test.sleep 4 -t 1
salt web1 state.apply change
salt web1 state.apply change --static
salt -L web1,dead1 test.ping -t 3 --summary
salt -L web1,dead1 test.ping -t 3 --hide-timeout
salt -L web1,dead1 test.ping -t 3 --static --out=json
salt nobody test.ping
salt nobody test.ping --static --out=json
salt -E w.b[0-9] test.ping
salt -G role:web test.ping -t 3 --hide-timeout
salt -I tier:web test.ping -t 3 --hide-timeout
salt -N front test.ping
salt -C web*__and__not__G@role:db test.ping
salt web* test.ping --subset 1
salt * --preview-target
salt web1 -d test.echo
salt-cp web1 DIR/salt/change.sls DIR/copied
salt-cp web1 -C DIR/salt/empty DIR/tree
salt-key
salt-key --force-color
salt-key -L --out=json
salt-key -l acc --out=yaml
salt-key -l un
salt-key -p web1
salt-key -f web*
salt-key -F
salt-key -y -a nobody
salt-key -y -r nobody --include-accepted --include-denied
salt-run jobs.lookup_jid JID --out=json
salt-run jobs.lookup_jid 20200101000000000000 --out=json
salt-run jobs.list_job JID --out=json
salt-run jobs.print_job JID
salt-run jobs.exit_success JID
salt-run manage.status timeout=3
salt-run manage.up timeout=3 --out=json
salt-run manage.present
salt-run manage.not_present
salt-run mine.get web1 test.echo
salt-run cache.mine web1
salt-run cache.pillar web1
salt-run pillar.show_pillar web1
salt-run pillar.show_top web1
salt-run cache.store racks r1 [2]
salt-run cache.fetch racks r1
salt-run cache.list racks
salt-run fileserver.file_list
salt-run fileserver.dir_list
salt-run fileserver.envs
salt-run test.arg 1 a=b --out=json
salt-run salt.cmd test.echo hello
salt-run salt.execute web1 test.echo arg=[hello]
salt-run event.send some/tag {a:__1}
salt-run config.get gather_job_timeout
salt-run saltutil.sync_runners
salt-run state.orchestrate orch
salt-run state.orchestrate orch test=True
salt-run state.orchestrate failing`

const orchestration = `
ping:
  salt.function: [name: test.ping, tgt: web1]
apply:
  salt.state: [tgt: web1, sls: [change], require: [ping]]
echo:
  salt.runner: [name: test.arg, greeting: hello, require: [apply]]
`
