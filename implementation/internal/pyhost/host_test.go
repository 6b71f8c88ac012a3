package pyhost_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/proto/eventbus"
	"github.com/saltsim/saltsim/implementation/internal/pyhost"
	"github.com/saltsim/saltsim/implementation/value"
)

const sample = `
import logging, os, threading, time
import salt.client, salt.exceptions, salt.utils
from os.path import join

log = logging.getLogger(__name__)
__virtualname__ = "sample"
__func_alias__ = {"list_": "list"}
__outputter__ = {"list": "txt"}

def __virtual__():
    return __virtualname__ if "go.echo" in __salt__ else False

def list_(first, second=2, *rest, flag=False, **more):
    """Return the arguments."""
    return [first, second, rest, flag, more]

def run(code):
    names = dict(globals())
    exec(code, names)
    return names.get("result")

def countdown(n):
    return __salt__["sample.countdown"](n - 1) + 1 if n else 0
`

type fakeCaller struct {
	id     string
	closed *atomic.Int64
}

func (c fakeCaller) Call(_ context.Context, name string, _ function.Args) (any, error) {
	return c.id + " ran " + name, nil
}

func (c fakeCaller) Close() { c.closed.Add(1) }

func writeFiles(files map[string]string) string {
	dir := GinkgoT().TempDir()
	for name, text := range files {
		Expect(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644)).To(Succeed())
	}
	return dir
}

var _ = Describe("An extension", Ordered, ContinueOnFailure, func() {
	var (
		host          *pyhost.Host
		library       *pyhost.Library
		registry      *function.Registry[string] // the environment is the job's id
		dir           string
		logged        *gbytes.Buffer
		retcode       atomic.Int64
		closedCallers atomic.Int64
	)
	scopeOf := func(job string) pyhost.Scope {
		return pyhost.Scope{
			Opts:   func() *value.Map { return value.NewMap("id", "web1", "sock_dir", dir) },
			Grains: func() *value.Map { return value.NewMap("job", job) },
			Salt:   pyhost.Bind(registry, job), Job: job, Globals: value.NewMap("__env__", "base", "__jid__", job, "__tag__", "salt/run/"+job),
			SetRetcode: func(code int) { retcode.Store(int64(code)) },
		}
	}
	load := func(ctx context.Context) {
		source := pyhost.Source{Kind: pyhost.Modules, Dirs: []string{dir, dir + "/absent"}, UtilsDirs: []string{dir + "/_utils"}}
		library = must(host.Load(ctx, source, scopeOf("")))
		registry.SetExtensions(pyhost.Funcs(library, scopeOf), library.Failures)
	}
	runIn := func(ctx context.Context, job, code string) (any, error) {
		return registry.Call(ctx, job, "sample.run", function.Positional(code))
	}

	BeforeAll(func(ctx SpecContext) {
		dir = writeFiles(map[string]string{
			"renamed.py":          sample,
			"declines.py":         "def __virtual__():\n    return False, 'needs a toaster'\n",
			"broken.py":           "def f(:\n",
			"fatal.py":            "import os\nos._exit(3)\n",
			"needy.py":            "import salt.utils.vt\n",
			"package/__init__.py": "from . import part\ndef answer():\n    return part.ANSWER\n",
			"package/part.py":     "ANSWER = 42\n",
			"windows.py":          "\ufeffdef greet():\r\n    return 'héllo'\r\n",
			"_utils/shout.py":     "def upper(text):\n    return text.upper()\n",
		})
		logged = gbytes.NewBuffer()
		host = pyhost.New(pyhost.Config{
			Logger: slog.New(slog.NewTextHandler(logged, nil)),
			NewCaller: func(_ context.Context, cfg *config.Minion) (pyhost.Caller, error) {
				return fakeCaller{id: cfg.ID, closed: &closedCallers}, nil
			},
		})
		DeferCleanup(host.Close)
		type echoArgs struct {
			Value any `arg:"value,required"`
		}
		registry = function.NewRegistry([]*function.Func[string]{
			function.New("go.echo", "", func(_ context.Context, _ string, a echoArgs) (any, error) { return a.Value, nil }),
			function.New("go.fail", "", func(context.Context, string, function.NoArgs) (any, error) { return nil, errors.New("no luck") }),
		})
		load(ctx)
	})

	It("is listed under its virtual name, with its signature, doc and outputter", func() {
		Expect(library.Functions).To(HaveExactElements(
			HaveField("Name", "package.answer"), HaveField("Name", "sample.countdown"), HaveField("Name", "sample.list"),
			HaveField("Name", "sample.run"), HaveField("Name", "windows.greet")))
		f := must(registry.Lookup("sample.list"))
		Expect(f).To(And(HaveField("Doc", "Return the arguments."), HaveField("Outputter", "txt")))
		Expect(f.Signature().String()).To(Equal("first, second=2, *rest, flag=False, **more"))
	})

	It("that does not load says why, and spares the others", func(ctx SpecContext) {
		Expect(library.Failures).To(And(HaveLen(4),
			HaveKeyWithValue("declines", "'declines' __virtual__ returned False: needs a toaster"),
			HaveKeyWithValue("broken", ContainSubstring(`broken.py", line 1`)),
			HaveKeyWithValue("fatal", ContainSubstring("exit status 3")),
			HaveKeyWithValue("needy", ContainSubstring("salt.utils.vt is not available"))))
		Expect(library.Call(ctx, "package.answer", function.Args{}, pyhost.Scope{})).To(BeEquivalentTo(42))
		Expect(library.Call(ctx, "windows.greet", function.Args{}, pyhost.Scope{})).To(Equal("héllo"))
	})

	It("gets and returns every kind of value unchanged", func(ctx SpecContext) {
		sent := []any{
			nil, true, int64(-1), int64(-200), int64(math.MinInt64), uint64(math.MaxUint64), 1.5, "é", strings.Repeat("x", 70_000),
			[]byte{0xff}, time.Date(2026, 1, 2, 3, 4, 5, 6000, time.UTC), value.NewMap("z", 1, 2, []any{}, nil, false),
		}
		got := must(registry.Call(ctx, "", "sample.list", function.Positional(sent).With("extra", 1)))
		Expect(pyval.Repr(got)).To(Equal(pyval.Repr([]any{sent, int64(2), []any{}, false, value.NewMap("extra", 1)})))
	})

	DescribeTable("can use", func(ctx SpecContext, code, expected string) {
		Expect(pyval.Repr(must(runIn(ctx, "job1", code)))).To(Equal(expected))
	},
		Entry("the dunders", `result = [__opts__["id"], dict(__grains__), __pillar__, __env__]`, `['web1', {'job': 'job1'}, {}, 'base']`),
		Entry("__salt__", `result = [__salt__["go.echo"](value=(1, {2})), __salt__.go.echo(3), "go.no" in __salt__, "go.fail" in list(__salt__)]`,
			`[[1, [2]], 3, False, True]`),
		Entry("the dunders from a thread", "result = []\nt = threading.Thread(target=lambda: result.append(__grains__['job']))\nt.start()\nt.join()",
			`['job1']`),
		Entry("Go's errors", "try:\n  __salt__['go.fail']()\nexcept salt.exceptions.CommandExecutionError as e:\n  result = str(e)", `'no luck'`),
		Entry("synced utilities", `import shout; result = [shout.upper("a"), __utils__["shout.upper"]("b"), __utils__["platform.is_linux"]()]`,
			`['A', 'B', True]`),
		Entry("YAML and JSON", `y = salt.utils.yaml; result = [y.safe_load("a: 010"), y.safe_dump({"a": [1]}), salt.utils.json.dumps(__grains__)]`,
			`[{'a': 10}, 'a: [1]\n', '{"job": "job1"}']`),
		Entry("nested data", `u = salt.utils; result = [u.data.traverse_dict_and_list({"a": [{"b": None}]}, "a:0:b", 1), `+
			`u.data.traverse_dict({}, "a", 1), u.dictupdate.merge({"a": {"b": 1}}, {"a": {"c": 2}}), u.dictupdate.update({"a": [1]}, {"a": [2]}, merge_lists=True)]`,
			`[None, 1, {'a': {'b': 1, 'c': 2}}, {'a': [1, 2]}]`),
		Entry("a returner's options", `__opts__.update({"r.host": "a", "r": {"port": 1}, "alt.r.host": "b"}); result = salt.returners.get_returner_options(`+
			`"r", {"ret_config": "alt"}, {"host": "host", "port": "port", "db": "db"}, __salt__=__salt__, __opts__=__opts__, defaults={"db": 0})`,
			`{'db': 0, 'host': 'b', 'port': 1}`),
		Entry("job ids", `result = salt.utils.jid.is_jid(salt.utils.jid.gen_jid(__opts__))`, `True`),
		Entry("files and paths", "u = salt.utils\np = u.path.join(__opts__['sock_dir'], '/note')\nwith u.files.flopen(p, 'w') as f:\n  f.write('é')\n"+
			"with u.files.fopen(p, 'rb') as f:\n  result = [u.stringutils.to_str(f.read()), bool(u.path.which('sh')), u.args.clean_kwargs(__pub_x=1, y=2)]",
			`['é', True, {'y': 2}]`),
	)

	DescribeTable("fails its own call", func(ctx SpecContext, code string, kind error, texts ...string) {
		_, err := runIn(ctx, "", code)
		Expect(err).To(BeAssignableToTypeOf(kind))
		for _, text := range texts {
			Expect(err.Error()).To(ContainSubstring(text))
		}
		Expect(runIn(ctx, "", "result = 1")).To(BeEquivalentTo(1))
	},
		Entry("with an exception's traceback", "1/0", &function.CrashError{}, "ZeroDivisionError", `renamed.py", line 20, in run`),
		Entry("with a message only", "raise salt.exceptions.CommandExecutionError('no')", errors.New(""), "no"),
		Entry("for its arguments", "raise salt.exceptions.SaltInvocationError('no')", &function.ArgumentError{}, "no"),
		Entry("for a missing function", "__salt__['go.no']()", &function.CrashError{}, "KeyError: 'go.no'"),
		Entry("for a part of Salt that we lack", "salt.utils.napalm.call()", &function.CrashError{}, "salt.utils.napalm is not available"),
		Entry("for a result that is not data", "result = object()", &function.CrashError{}, "object cannot be passed"),
		Entry("for a result that holds itself", "result = []; result.append(result)", &function.CrashError{}, "contains itself"),
		Entry("on sys.exit", "raise SystemExit(2)", &function.CrashError{}, "SystemExit"),
		Entry("when the interpreter dies, which is then restarted", "import resource; resource.setrlimit(resource.RLIMIT_CORE, (0, 0)); os.abort()",
			&function.CrashError{}, "aborted", "renamed.py"),
	)

	It("is told when its arguments do not fit", func(ctx SpecContext) {
		Expect(registry.Call(ctx, "", "sample.list", function.Args{})).Error().
			To(And(HaveField("Usage", true), MatchError(ContainSubstring("'first'"))))
	})

	It("nests calls through Go, several at once", func(ctx SpecContext) {
		var calls sync.WaitGroup
		for range 5 {
			calls.Go(func() {
				defer GinkgoRecover()
				Expect(registry.Call(ctx, "", "sample.countdown", function.Positional(20))).To(BeEquivalentTo(20))
			})
		}
		calls.Wait()
	})

	It("sees its own job's globals while another job runs in between", func(ctx SpecContext) {
		registry.Add(function.New("go.other", "", func(ctx context.Context, _ string, _ function.NoArgs) (any, error) {
			return runIn(ctx, "inner", "result = __jid__")
		}))
		Expect(runIn(ctx, "outer", `def f(): return [__salt__["go.other"](), __jid__]`+"\nresult = f()")).To(Equal([]any{"inner", "outer"}))
	})

	It("makes HTTP requests", func(ctx SpecContext) {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if user, _, _ := r.BasicAuth(); user == "" {
				w.WriteHeader(http.StatusUnauthorized)
			}
			fmt.Fprintf(w, "[%q, %q]", r.FormValue("a"), r.FormValue("b"))
		}))
		defer server.Close()
		Expect(pyval.Repr(must(runIn(ctx, "", "q, url = salt.utils.http.query, '"+server.URL+"'\nresult = [q(url)['status'], "+
			"q(url, 'POST', params={'a': 1}, data={'b': 2}, username='u', decode=True, decode_type='json')['dict']]")))).To(Equal("[401, ['1', '2']]"))
	})

	It("keeps __context__ within a job, sets the retcode and logs", func(ctx SpecContext) {
		const count = `result = __context__["n"] = __context__.get("n", 0) + 1`
		for i, job := range []string{"a", "a", "b"} {
			Expect(runIn(ctx, job, count)).To(BeEquivalentTo([]int{1, 2, 1}[i]))
		}
		must(runIn(ctx, "", `__context__["retcode"] = 7; log.trace("hidden"); log.warning("100%% %s", "seen")`))
		Expect(retcode.Load()).To(BeEquivalentTo(7))
		Expect(logged).To(gbytes.Say(`level=WARN msg="100% seen"`))
		Expect(string(logged.Contents())).NotTo(ContainSubstring("hidden"))
	})

	It("is interrupted when its job is killed", func(ctx SpecContext) {
		job, kill := context.WithCancel(ctx)
		go func() {
			defer GinkgoRecover()
			defer kill()
			Eventually(logged).Should(gbytes.Say("looping"))
		}()
		Expect(runIn(job, "", "try:\n  log.info('looping')\n  while True: time.sleep(0.01)\nfinally:\n  log.info('interrupted')")).
			Error().To(MatchError(context.Canceled))
		Eventually(logged).Should(gbytes.Say("interrupted"))
	})

	It("builds Callers, which close when dropped", func(ctx SpecContext) {
		path := filepath.Join(writeFiles(map[string]string{"minion": "id: db1\nmaster: 127.0.0.1\nroot_dir: " + dir}), "minion")
		Expect(runIn(ctx, "", "result = salt.client.Caller('"+path+"').cmd('test.ping')")).To(Equal("db1 ran test.ping"))
		Expect(runIn(ctx, "", "opts = salt.config.minion_config('"+path+"'); opts['id'] = 'db2'\n"+
			"result = salt.client.Caller(mopts=opts).cmd('test.ping')")).To(Equal("db2 ran test.ping"))
		Eventually(closedCallers.Load).Should(BeEquivalentTo(2))
	})

	It("fires and reads events", func(ctx SpecContext) {
		bus := must(eventbus.Listen(eventbus.Config{Address: eventbus.MasterAddress(dir)}))
		defer bus.Close()
		Expect(pyval.Repr(must(runIn(ctx, "j", `
with salt.utils.event.get_master_event(__opts__, __opts__["sock_dir"]) as bus:
    for tag in "other", "my/tag":
        bus.fire_event({"from": tag}, tag)
    __jid_event__.fire_event({"done": 1}, "progress")
    result = [bus.get_event(wait=60, tag="my/")["from"], bus.get_event(60, "salt/run/j/progress")["done"], bus.get_event(wait=0.01)]`)))).To(Equal("['my/tag', 1, None]"))
		Eventually(bus.Stats).Should(HaveField("Listeners", BeZero()))
	})

	It("is read again by the next load", func(ctx SpecContext) {
		Expect(os.Remove(dir + "/fatal.py")).To(Succeed())
		Expect(os.WriteFile(dir+"/package/part.py", []byte("ANSWER = 43\n"), 0o644)).To(Succeed())
		load(ctx)
		Expect(registry.Call(ctx, "", "package.answer", function.Args{})).To(BeEquivalentTo(43))
	})
})
