package client_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"sync"

	"github.com/saltsim/saltsim/implementation/client"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/internal/master"
	"github.com/saltsim/saltsim/implementation/internal/minion"
	"github.com/saltsim/saltsim/implementation/internal/spec/salttest"
)

func must[T any](result T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return result
}

// demoSite runs a master and the minion web1 for the examples, and returns what stands for /etc/salt.
func demoSite() (etc string, stop func()) {
	etc = must(os.MkdirTemp("", "salt"))
	write := func(name, content string) string {
		path := filepath.Join(etc, name)
		must(0, os.MkdirAll(filepath.Dir(path), 0o700))
		return must(path, os.WriteFile(path, []byte(content), 0o600))
	}
	write("pki/master.pem", string(salttest.Key().PEM()))
	write("pki/minion.pem", string(salttest.Key().PEM()))
	shared := fmt.Sprintf("root_dir: %s\npki_dir: /pki\nsock_dir: /sock\nenable_fqdns_grains: False\n", etc)
	ports := salttest.FreePorts(2)
	masterFile := write("master", shared+fmt.Sprintf("interface: 127.0.0.1\nauto_accept: True\ntimeout: 60\nret_port: %d\npublish_port: %d", ports[0], ports[1]))
	minionFile := write("minion", shared+fmt.Sprintf("id: web1\ncachedir: /web1\nmaster: 127.0.0.1\nmaster_port: %d\ngrains: {role: web}", ports[0]))

	ctx, cancel := context.WithTimeout(context.Background(), salttest.Patience)
	server := must(master.Start(ctx, must(config.LoadMaster(masterFile)), master.Parts{}))
	salt := must(client.Open(masterFile))
	defer salt.Close()
	starts := must(salt.Events(ctx, "salt/minion/web1/start"))
	defer starts.Close()
	var running sync.WaitGroup
	running.Go(func() { must(0, minion.Run(ctx, must(config.LoadMinion(minionFile)), minion.Parts{})) })
	must(starts.Next(ctx))
	return etc, func() {
		cancel()
		running.Wait()
		server.Close()
		os.RemoveAll(etc)
	}
}
