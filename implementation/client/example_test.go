package client_test

import (
	"context"
	"fmt"
	"log"

	"github.com/saltsim/saltsim/implementation/client"
	"github.com/saltsim/saltsim/implementation/value"
)

func Example() {
	etc, stop := demoSite() // on a real master, etc is /etc/salt
	defer stop()

	salt, err := client.Open(etc + "/master")
	if err != nil {
		log.Panic(err)
	}
	defer salt.Close()

	job := client.Job{Target: "web*", Function: "grains.get", Args: []any{"role", client.Keywords{"default": "none"}}}
	for answer, err := range salt.Stream(context.Background(), job) {
		switch {
		case err != nil:
			log.Panic(err)
		case answer.Silent:
			fmt.Println(answer.Minion, "did not return")
		default:
			fmt.Println(answer.Minion, "has the role", answer.Value)
		}
	}
	// Output: web1 has the role web
}

func ExampleClient_Runner() {
	etc, stop := demoSite()
	defer stop()

	salt, err := client.Open(etc + "/master")
	if err != nil {
		log.Panic(err)
	}
	defer salt.Close()

	result, err := salt.Runner(context.Background(), "manage.status")
	if err != nil {
		log.Panic(err)
	}
	var status struct {
		Up   []string `salt:"up"`
		Down []string `salt:"down"`
	}
	if err := value.Decode(result, &status); err != nil {
		log.Panic(err)
	}
	fmt.Printf("%+v\n", status)
	// Output: {Up:[web1] Down:[]}
}

func ExampleCaller() {
	etc, stop := demoSite()
	defer stop()

	ctx := context.Background()
	caller, err := client.NewCaller(ctx, etc+"/minion")
	if err != nil {
		log.Panic(err)
	}
	defer caller.Close()

	fmt.Println(caller.Call(ctx, "grains.get", "id"))
	// Output: web1 <nil>
}
