package agent

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/saltsim/saltsim/harness/internal/host/keeper"
	"github.com/saltsim/saltsim/reports/x/record"
	"github.com/saltsim/saltsim/sim/x/netfault"
)

// Link is a proxy on this host for some ports of a master.
type Link struct {
	ID, Master string
	Ports      []int
	Toxic      bool
}

// OpenLink gives the address to dial in place of the master's. An earlier link with that ID is closed.
func (a *Agent) OpenLink(spec Link, address *string) error {
	link, err := netfault.Open(spec.Master, spec.Ports, spec.Toxic)
	if err != nil {
		return err
	}
	a.mu.Lock()
	earlier := a.links[spec.ID]
	a.links[spec.ID], *address = link, link.Address
	a.mu.Unlock()
	if earlier != nil {
		earlier.Close()
	}
	return nil
}

// LinkFault is a fault on a link, until Undo is called with its ID.
type LinkFault struct {
	ID, Link string
	Fault    netfault.Fault
}

// BreakLink starts the fault. Undo gives 1 if it met any traffic.
func (a *Agent) BreakLink(request LinkFault, _ *None) error {
	a.mu.Lock()
	link := a.links[request.Link]
	a.mu.Unlock()
	if link == nil {
		return fmt.Errorf("%s does not run through a proxy", request.Link)
	}
	before := link.Abandoned()
	lift, err := link.Impose(request.Fault)
	if err != nil {
		return err
	}
	if left := link.Abandoned() - before; left > 0 {
		a.report(record.Entry{Abandoned: &record.Abandoned{Connections: left}})
	}
	a.remember(request.ID, func() int {
		if met, err := lift(); met && err == nil {
			return 1
		}
		return 0
	})
	return nil
}

// HostNames are the lines of a hosts file.
type HostNames struct {
	Lines string
	// OwnFiles says that /etc/hosts is this host's own, to be written directly.
	OwnFiles bool
}

// NameHosts replaces the names that daemons and tools on this host can resolve.
func (a *Agent) NameHosts(names HostNames, _ *None) error {
	self, err := os.Hostname()
	if err != nil {
		return err
	}
	path := "/etc/hosts"
	if !names.OwnFiles {
		path = filepath.Join(a.root, "hosts")
		a.mu.Lock()
		a.hostsFile = path
		a.mu.Unlock()
	}
	// In place, since the file is a mount; and cut only afterwards, so that no look-up finds it empty and asks DNS.
	text := "127.0.0.1 localhost " + self + "\n" + names.Lines
	file, err := os.OpenFile(path, os.O_CREATE|os.O_WRONLY, 0o644)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := file.WriteString(text); err != nil {
		return err
	}
	return file.Truncate(int64(len(text)))
}

func (a *Agent) confine(c keeper.Confinement) keeper.Confinement {
	a.mu.Lock()
	defer a.mu.Unlock()
	c.Hosts = a.hostsFile
	return c
}
