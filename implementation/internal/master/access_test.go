package master_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/saltsim/saltsim/implementation/internal/files/fileserver"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/internal/spec/fixture"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
	"github.com/saltsim/saltsim/implementation/internal/store/keystore"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// sealed builds a version 3 request by hand, under the session of owner, with
// fields laid over sound ones.
func (r *rig) sealed(owner, envelopeID string, fields *value.Map) *value.Map {
	GinkgoHelper()
	session := must(wire.ParseCrypticle(string(must(os.ReadFile(r.cfg.CacheDir + "/sessions/" + owner)))))
	load := value.NewMap("cmd", "_file_envs", "id", envelopeID, "ts", time.Now().Unix(), "tok", must(salttest.Key().Token()))
	for name, field := range fields.All() {
		load.Set(name, field)
	}
	return wire.Envelope{Version: wire.Version3, ID: envelopeID, Sealed: must(session.Seal(load, ""))}.Value()
}

// stored returns the name and contents of every file under dir.
func stored(dir string) string {
	var all strings.Builder
	Expect(filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		all.WriteString(path + "\n")
		if err == nil && entry.Type().IsRegular() {
			all.Write(must(os.ReadFile(path)))
		}
		return err
	})).To(Succeed())
	return all.String()
}

var _ = Describe("No one gets in where they do not belong:", func() {
	It("clear commands are an allow-list", func() {
		r := start("", "salt/file", "content")
		for _, cmd := range []string{"_prep_auth_info", "_send_pub", "_file_envs", "_serve_file", "_pillar", "_return", "minion_pub"} {
			Expect(r.clear("{cmd: "+cmd+", id: web, path: file, saltenv: base, jid: '1', return: 1}")).To(is("{}"), cmd)
		}
		for _, cmd := range []string{"publish", "runner", "wheel", "connected"} {
			for _, credentials := range []string{"user: root", "key: ''", "key: null", "token: ''", "eauth: auto, username: root"} {
				Expect(at(r.clear("{cmd: "+cmd+", fun: key.list_all, tgt: '*', "+credentials+"}"), "error", "name")).
					To(HaveSuffix("AuthenticationError"), cmd+" "+credentials)
			}
		}
		Expect(r.jobs.List()).To(BeEmpty())
	})

	It("a request must pass every check of protocol 3", func() {
		r := start("request_server_ttl: 600")
		r.minion("web")
		r.minion("db")
		Expect(r.send(r.sealed("web", "web", nil))).NotTo(Equal(wire.BadLoad))
		for fault, envelope := range map[string]any{
			"another's session": r.sealed("web", "db", nil),
			"a path for an id":  r.sealed("web", "../minions/web", nil),
			"a wrong token":     r.sealed("web", "web", value.NewMap("tok", must(fixture.OtherKey().Token()))),
			"no token":          r.sealed("web", "web", value.NewMap("tok", nil)),
			"too old":           r.sealed("web", "web", value.NewMap("ts", time.Now().Unix()-700)),
			"not a map":         "hello",
		} {
			Expect(r.send(envelope)).To(Equal(wire.BadLoad), fault)
		}
	})

	It("fields of any type get an answer, and break nothing", func() {
		log := gbytes.NewBuffer()
		GinkgoWriter.TeeTo(log)
		DeferCleanup(GinkgoWriter.ClearTeeWriters)
		r := start("order_masters: True\ntrusted_syndics: [web]\nfile_recv: True\npeer: {.*: [.*]}\ntimeout: 0.01")
		r.minion("web")
		key := string(must(os.ReadFile(r.cfg.CacheDir + "/." + r.cfg.User + "_key")))
		fields := strings.Fields(`arg data events fun grains jid kwarg kwargs load loc path retcode return saltenv tag tgt tgt_type`)
		for _, odd := range fixture.YAML(`[null, -1, "", state.sls, [], [state.sls, [1], {1: 2}], {return: [], 1: {result: false}}]`).([]any) {
			load := value.NewMap("key", key)
			for _, name := range fields {
				load.Set(name, odd)
			}
			for _, cmd := range append(fileserver.Commands(), strings.Fields(`_return _syndic_return _minion_event _pillar
				_file_recv _mine _mine_get _mine_delete minion_pub minion_publish pub_ret minion_runner`)...) {
				load.Set("cmd", cmd)
				Expect(r.send(r.sealed("web", "web", load))).NotTo(Equal(wire.BadLoad))
			}
			for _, cmd := range strings.Fields("_auth publish runner wheel get_token") {
				load.Set("cmd", cmd)
				r.send(wire.ClearRequest(load))
			}
		}
		Expect(string(log.Contents())).NotTo(ContainSubstring("panic"))
	})

	It("a minion cannot return, fetch pillar or write mine data as another", func() {
		r := start("")
		web := r.minion("web")
		r.minion("db")
		for _, cmd := range []string{"_return", "_pillar", "_mine", "_minion_event", "revoke_auth"} {
			forged := fixture.YAMLMap("{cmd: " + cmd + ", id: db, jid: j, return: 1, grains: {}, data: {a: 1}, tag: t}")
			Expect(r.send(r.sealed("web", "web", forged))).To(Equal(wire.BadLoad), cmd)
		}
		relayed := fixture.YAMLMap("load: [{jid: j, id: web, return: {db: {return: 1}, far: {return: 1}}}]")
		Expect(web.Request(r.ctx, "_syndic_return", relayed)).Error().To(MatchError(protocol.ErrDropped))
		Expect(r.jobs.Returns("j")).To(BeEmpty())
	})

	It("a minion cannot fire events as the master or as another minion", func() {
		r := start("")
		web := r.minion("web")
		r.minion("db")
		r.eventsUntil("salt/auth")
		r.eventsUntil("salt/auth")
		for _, tag := range []string{
			"salt/job/1/ret/db", "salt/job/1/new", "salt/job/1", "20260102030405000006", "syndic/web/1", "salt/auth", "salt/key",
			"salt/run/1/ret", "salt/wheel/1/ret", "salt/minion/db/start", "salt/beacon/db/load/", "salt/presence/present", "key",
		} {
			web.ask("_minion_event", "{tag: '"+tag+"', data: {}}")
			web.ask("_minion_event", "events: [{tag: '"+tag+"', data: {}}]")
		}
		web.ask("_minion_event", "events: [{tag: salt/job/1/prog/web/1, data: {id: db, return: 1}}]")
		web.ask("_minion_event", "{pretag: salt/job, events: [{tag: 1/ret/db, data: {}}]}")
		web.ask("_minion_event", "{tag: salt/job/1/prog/web/0, data: {}}")
		Expect(r.eventsUntil("prog/web/0")).To(HaveExactElements(HaveField("Tag", "1/ret/db"), HaveField("Tag", "salt/job/1/prog/web/0")))
	})

	It("a minion cannot put another's id into an event, where reactors look for the sender", func() {
		r := start("")
		web := r.minion("web")
		r.eventsUntil("salt/auth")
		for _, tag := range []string{"app/deploy", "minion_start", "salt/app/deploy"} {
			web.ask("_minion_event", "events: [{tag: "+tag+", data: {id: db}}, {tag: "+tag+", data: {id: [db]}}]")
		}
		// A reactor's salt/job/*/ret/db would match this.
		web.ask("_minion_event", "{tag: salt/job/1/prog/web/ret/db, data: {}}")
		web.ask("_return", "{jid: j, fun: state.sls, retcode: 2, return: {'pkg_|-a_|-a_|-installed': {result: false, id: db}}}")
		web.ask("_minion_event", "events: [{tag: app/last, data: {id: web}}]")
		Expect(r.eventsUntil("app/last")).To(HaveExactElements(
			HaveField("Tag", "salt/job/j/ret/web"), HaveField("Tag", "salt/job/j/sub/web/error/state.sls"), HaveField("Tag", "app/last")))
	})

	DescribeTable("a key is locked out at once", func(change func(*keystore.Store) error) {
		r := start("")
		r.minion("web")
		request := r.sealed("web", "web", nil)
		Expect(r.send(request)).NotTo(Equal(wire.BadLoad))
		Expect(change(r.keys)).To(Succeed())
		Expect(r.send(request)).To(Equal(wire.BadLoad))
	},
		Entry("when deleted", func(keys *keystore.Store) error { return keys.Delete(keystore.Accepted, "web") }),
		Entry("when rejected", func(keys *keystore.Store) error { return keys.Move("web", keystore.Accepted, keystore.Rejected) }),
		Entry("when replaced", func(keys *keystore.Store) error {
			return keys.Write(keystore.Accepted, "web", fixture.OtherKey().Public().PEM())
		}),
	)

	It("no id, job id or pushed path escapes its folder", func() {
		r := start("auto_accept: True\nfile_recv: True\nfile_recv_max_size: 1")
		web := r.minion("web")
		for _, id := range []string{"../escaped", "..", ".escaped", `a\escaped`, "escaped\x00", "escaped\n"} {
			reply := r.send(wire.AuthRequest{ID: id, Pub: salttest.Key().Public().PEM(), Version: wire.Version3}.Envelope())
			Expect(wire.ParseAuthReply(reply)).To(HaveField("Outcome", wire.Rejected), id)
		}
		web.ask("_return", "{jid: ../escaped, return: 1}")
		Expect(web.ask("pub_ret", "jid: ../../escaped")).To(is("{}"))
		Expect(r.clear("{cmd: publish, key: $key, tgt: web, fun: f, jid: ../escaped}")).To(HaveField("Keys()", ConsistOf("error")))

		Expect(web.ask("_file_recv", "{path: [etc, motd], loc: 0, data: ab}")).To(BeTrue())
		Expect(web.ask("_file_recv", "{path: [etc, motd], loc: 2, data: cd}")).To(BeTrue())
		Expect(os.ReadFile(r.cfg.CacheDir + "/minions/web/files/etc/motd")).To(BeEquivalentTo("abcd"))
		Expect(os.Symlink(r.dir, r.cfg.CacheDir+"/minions/web/files/link")).To(Succeed())
		for _, push := range []string{"[.., escaped], loc: 0", "[" + r.dir + "/escaped], loc: 0", "[link, escaped], loc: 0", "[escaped], loc: 1048576"} {
			Expect(web.ask("_file_recv", "{data: x, path: "+push+"}")).To(BeFalse(), push)
		}
		Expect(stored(r.dir)).NotTo(ContainSubstring("escaped"))
	})

	It("ACLs hold for passwords and tokens, compound commands included", func() {
		r := start("external_auth: {auto: {ann: [test.ping, {'web*': [cmd.run]}, '@jobs']}}\npublisher_acl_blacklist: {modules: [sys.*]}")
		web := r.minion("web")
		web.pillar("{os: Debian}")
		jobs := r.listen(web)
		r.minion("web-unknown")
		r.minion("db").pillar("{os: Arch}")
		token := at(r.clear("{cmd: mk_token, eauth: auto, username: ann, password: x}"), "token").(string)
		for _, credentials := range []string{"eauth: auto, username: ann, password: x", "token: '" + token + "'"} {
			for job, want := range map[string]string{
				"tgt: db, fun: test.ping":                               "null",
				"tgt: db, fun: cmd.run":                                 "AuthorizationError",
				"tgt: '*', fun: cmd.run":                                "AuthorizationError",
				"tgt: db, fun: [test.ping, cmd.run], arg: [[], []]":     "AuthorizationError",
				"tgt: db, fun: [saltutil.find_job, cmd.run], arg: [[]]": "AuthorizationError",
			} {
				Expect(at(r.clear("{cmd: publish, user: root, kwargs: {"+credentials+"}, "+job+"}"), "error", "name")).To(is(want), job)
			}
			Expect(at(r.clear("{cmd: runner, fun: jobs.list_jobs, "+credentials+"}"), "jid")).NotTo(BeNil())
			Expect(at(r.clear("{cmd: runner, fun: salt.cmd, "+credentials+"}"), "error")).NotTo(BeNil())
			Expect(at(r.clear("{cmd: wheel, fun: key.list_all, "+credentials+"}"), "error")).NotTo(BeNil())
		}
		Expect(at(r.clear("{cmd: publish, key: $key, tgt: db, fun: sys.doc}"), "error", "name")).To(Equal("AuthorizationError"))

		By("keeping a job to the minions against which its grant was checked")
		r.clear("{cmd: publish, kwargs: {token: '" + token + "'}, tgt: 'os:Debian', tgt_type: grain, fun: cmd.run}")
		Eventually(jobs).Should(Receive(And(HaveField("Tgt", ConsistOf("web")), HaveField("User", "ann"))))
	})

	It("publisher_acl goes by the key, whatever name its holder claims", func() {
		if os.Geteuid() != 0 {
			Skip("only root can hand a key to another user")
		}
		r := start("publisher_acl: {nobody: [test.ping]}")
		r.minion("web")
		key := `"` + string(must(os.ReadFile(r.cfg.CacheDir+"/.nobody_key"))) + `"`
		for _, user := range []string{"nobody", "root", "sudo_nobody"} {
			Expect(at(r.clear("{cmd: publish, tgt: web, fun: test.ping, user: "+user+", key: "+key+"}"), "error")).To(BeNil())
			Expect(at(r.clear("{cmd: publish, tgt: web, fun: cmd.run, user: "+user+", key: "+key+"}"), "error")).NotTo(BeNil())
			Expect(at(r.clear("{cmd: wheel, fun: key.list_all, user: "+user+", key: "+key+"}"), "error")).NotTo(BeNil())
		}
	})

	It("secrets reach no log, event or job", func() {
		log := gbytes.NewBuffer()
		GinkgoWriter.TeeTo(log)
		DeferCleanup(GinkgoWriter.ClearTeeWriters)
		r := start("sharedsecret: hunter2\nexternal_auth: {sharedsecret: {ann: [test.ping, '@wheel']}}")
		r.minion("web")
		login := "eauth: sharedsecret, username: ann, password: hunter2"
		token := at(r.clear("{cmd: mk_token, "+login+"}"), "token").(string)
		for _, credentials := range []string{login, login + "x", "token: '" + token + "'"} {
			r.clear("{cmd: publish, key: $key, tgt: web, fun: test.ping, kwargs: {" + credentials + "}}")
			r.clear("{cmd: publish, key: $key, tgt: web, fun: cmd.run, kwargs: {" + credentials + "}}")
			r.clear("{cmd: wheel, fun: key.list_all, " + credentials + "}")
		}
		seen := string(log.Contents()) + stored(r.cfg.CacheDir+"/jobs")
		for _, event := range r.eventsUntil(r.publish("tgt: web, fun: test.ping") + "/publish") {
			seen += event.Data.String()
		}
		Expect(seen).To(ContainSubstring("Published a job"))
		for _, secret := range []string{"hunter2", token, string(must(os.ReadFile(r.cfg.CacheDir + "/." + r.cfg.User + "_key")))} {
			Expect(seen).NotTo(ContainSubstring(secret))
		}
	})

	It("grains cannot steer pillar into running code or showing another's data", func() {
		r := start("ext_pillar: [cmd_yaml: 'echo seen: \"%s\"']",
			"pillar/top.sls", "base: {'*': [a]}", "pillar/a.sls", "id: {{ grains.id }}\nrole: {{ grains.role | json }}")
		steering := "{{ salt['cmd.run']('touch " + r.dir + "/ran') }}"
		got := must(r.minion("a; touch ran").Pillar(r.ctx, protocol.PillarRequest{
			Grains: value.NewMap("id", "db", "role", steering), Ext: value.NewMap("cmd_yaml", "touch "+r.dir+"/ran"),
		}))
		Expect(got.At("role")).To(Equal(steering))
		Expect([]any{got.At("id"), got.At("seen")}).To(HaveEach("a; touch ran"))
		Expect(r.dir + "/ran").NotTo(BeAnExistingFile())
	})

	It("unsigned and badly signed returns are dropped when signatures are required", func() {
		r := start("require_minion_sign_messages: True\ndrop_messages_signature_fail: True")
		for id, load := range map[string]string{"unsigned": "{jid: j, return: 1}", "forged": "{jid: j, return: 1, sig: x}"} {
			Expect(r.minion(id).Request(r.ctx, "_return", fixture.YAMLMap(load))).Error().
				To(And(MatchError(protocol.ErrDropped), MatchError(ContainSubstring("require_minion_sign_messages"))))
		}
		signed := r.minion("signed", func(c *protocol.Config) { c.SignReturns = true })
		Expect(signed.Return(r.ctx, protocol.Return{JID: "j", Return: true})).To(Succeed())
		Expect(r.answered("j")()).To(ConsistOf("signed"))
	})
})
