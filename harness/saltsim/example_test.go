package saltsim_test

import (
	"context"
	"fmt"

	"github.com/saltsim/saltsim/harness/saltsim"
)

func Example() {
	ctx := context.Background()
	site, err := saltsim.Start(ctx, `nodes: {master: {}, fleet: {virtual: 3}}`, saltsim.Options{})
	if err != nil {
		panic(err)
	}
	step, err := site.Run(ctx, `salt: {tgt: '*', fun: test.echo, arg: [hello], timeout: 60s}`)
	if err != nil {
		panic(err)
	}
	var answers map[string]string
	fmt.Println(step.Decode(&answers), answers)
	fmt.Println(site.Close())
	// Output:
	// <nil> map[sim-00001:hello sim-00002:hello sim-00003:hello]
	// <nil>
}

// In a test this is Expect(step).To(saltsim.ReturnFromAll()), and the message is that of the failed assertion.
func ExampleReturnFromAll() {
	ctx := context.Background()
	site, err := saltsim.Start(ctx, `nodes: {master: {}, fleet: {virtual: 3}}`, saltsim.Options{})
	if err != nil {
		panic(err)
	}
	defer site.Close()
	step, err := site.Run(ctx, `{name: ping, salt: {tgt: sim-00001, fun: test.ping, timeout: 60s}}`)
	if err != nil {
		panic(err)
	}
	matcher := saltsim.ReturnFromAll()
	if passed, err := matcher.Match(step); err == nil && !passed {
		fmt.Println(matcher.FailureMessage(step))
	}
	// Output:
	// fail all-return:ping: `salt sim-00001 test.ping` lacked 2 of 3 minions (sim-[00002-00003])
}
