package function_test

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
)

var _ = Describe("A typed function", func() {
	type args struct {
		Name    string                 `arg:"name,required"`
		Count   int                    `arg:"count" default:"3"`
		Wait    time.Duration          `arg:"wait" default:"0.5"`
		Tags    function.CommaList     `arg:"tags"`
		Maybe   function.Optional[any] `arg:"maybe,keyword"`
		Careful bool                   `arg:"careful,keyword" default:"true"`
	}
	show := function.New("demo.show", "Show.", func(_ context.Context, _ struct{}, a args) (string, error) {
		if a.Name == "panic" {
			panic("on purpose")
		}
		return fmt.Sprint(a), nil
	})
	call := func(words ...string) (any, error) {
		return show.Call(context.Background(), struct{}{}, function.ParseCommandLine(words))
	}

	DescribeTable("binds", func(want string, words ...string) { Expect(call(words...)).To(Equal(want)) },
		Entry("defaults", "{a 3 500ms [] {<nil> false} true}", "a"),
		Entry("a number as text, and text as a number", "{12 4 2s [x y] {<nil> false} true}", "12", "'4'", "2", "x, y"),
		Entry("None", "{a 3 500ms [] {<nil> true} false}", "a", "count=None", "maybe=None", "careful=None"),
		Entry("past Salt's own keywords", "{a 3 500ms [] {<nil> false} true}", "name=a", "__pub_jid=1"),
	)

	DescribeTable("refuses", func(want string, words ...string) {
		_, err := call(words...)
		Expect(err).To(MatchError(want))
		Expect(err).To(BeAssignableToTypeOf(&function.ArgumentError{}))
	},
		Entry("a missing argument", "show() missing 1 required positional argument: 'name'"),
		Entry("too many", "show() takes from 1 to 4 positional arguments but 5 were given", "a", "1", "1", "x", "y"),
		Entry("one given twice", "show() got multiple values for argument 'name'", "a", "name=b"),
		Entry("an unknown keyword", "The following keyword arguments are not valid: colour=red", "a", "colour=red"),
		Entry("a fraction for an integer", "Invalid value for 'count': expected an integer, got 1.5", "a", "1.5"),
		Entry("a list for text", "Invalid value for 'name': expected a string, got ['a']", "[a]"),
	)

	It("turns a panic into an error with the stack", func() {
		_, err := call("panic")
		Expect(err).To(MatchError(And(HavePrefix("on purpose\n"), ContainSubstring("function_test.go"))))
	})

	It("only looks things up if it says so, and not once it is wrapped", func() {
		Expect(show.IsLookup()).To(BeFalse())
		lookup := show.Alias("demo.look").AsLookup()
		Expect(lookup.Alias("demo.other").IsLookup()).To(BeTrue())
		Expect(lookup.Around(nil).IsLookup()).To(BeFalse())
	})

	It("hands on the arguments that are required or differ from their defaults", func() {
		bound := args{Count: 3, Wait: time.Second / 2, Tags: function.CommaList{"x"}}
		Expect(pyval.Repr(function.KeywordsOf(bound).After(1).Wire())).
			To(Equal("[1, {'__kwarg__': True, 'name': '', 'tags': ['x'], 'careful': False}]"))
	})

	It("describes itself", func() {
		Expect(show.Signature().String()).To(Equal("name, count=3, wait=0.5, tags=None, *, maybe=None, careful=True"))
	})

	It("keeps its arguments across the wire, where only name=value is parsed again", func() {
		sent := function.Positional("1", "n=2").With("k", "3")
		Expect(function.FromWire(sent.Wire())).To(Equal(sent))
		Expect(pyval.Repr(function.FromJob(sent.Wire()).Wire())).To(Equal("['1', {'__kwarg__': True, 'n': 2, 'k': '3'}]"))
	})
})
