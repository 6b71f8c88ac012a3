package site

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/saltsim/saltsim/harness/internal/host/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/saltyaml"
)

// Below a host's root.
const (
	configFolder = "etc"
	treesFolder  = scenario.TreesFolder
)

// Indexes into the ports of the master's host.
const (
	publishPort = iota
	requestPort
	apiPort
	clusterPort
)

const (
	tornado = "tornado"
	apiUser = "saltsim"
	// apiBackend takes a password, where `auto` would let any local user run commands as the one running saltsim.
	apiBackend = "sharedsecret"
)

// confinement is what keeps any daemon inside its folder and off the network.
type confinement struct {
	RootDir string `salt:"root_dir"`
	SockDir string `salt:"sock_dir"`
	// CacheDir is set because Salt moves a sock_dir that is much longer than it.
	CacheDir  string `salt:"cachedir"`
	PKIDir    string `salt:"pki_dir"`
	User      string `salt:"user"`
	Transport string `salt:"transport"`
	FQDNs     bool   `salt:"enable_fqdns_grains"`
}

type masterOptions struct {
	confinement
	Interface    string              `salt:"interface"`
	PublishPort  int                 `salt:"publish_port"`
	RequestPort  int                 `salt:"ret_port"`
	AutoAccept   bool                `salt:"auto_accept"`
	FileRoots    map[string][]string `salt:"file_roots,omitempty"`
	PillarRoots  map[string][]string `salt:"pillar_roots,omitempty"`
	RunnerDirs   []string            `salt:"runner_dirs"`
	OrderMasters bool                `salt:"order_masters,omitempty"`
	// Syndics is saltgo's own option, which Salt passes over.
	Syndics []string `salt:"trusted_syndics,omitempty"`
}

// apiServer has the keys of both servers, each of which has its own word for where to listen.
type apiServer struct {
	Host       string `salt:"host,omitempty"`
	Address    string `salt:"address,omitempty"`
	Port       int    `salt:"port"`
	DisableSSL bool   `salt:"disable_ssl"`
	WebSockets bool   `salt:"websockets,omitempty"`
}

type apiOptions struct {
	CherryPy *apiServer                     `salt:"rest_cherrypy,omitempty"`
	Tornado  *apiServer                     `salt:"rest_tornado,omitempty"`
	Clients  []string                       `salt:"netapi_enable_clients"`
	Auth     map[string]map[string][]string `salt:"external_auth"`
	Secret   string                         `salt:"sharedsecret"`
}

// syndicOptions go into the file of the syndic's master. Masters is one address, or a list.
type syndicOptions struct {
	Masters any `salt:"syndic_master"`
	Port    int `salt:"syndic_master_port"`
}

type minionOptions struct {
	confinement
	ID             string `salt:"id,omitempty"`
	Masters        any    `salt:"master"`
	PublishPort    int    `salt:"publish_port"`
	MasterPort     int    `salt:"master_port"`
	AcceptanceWait int    `salt:"acceptance_wait_time"`
	Filtering      bool   `salt:"zmq_filtering,omitempty"`
}

// ConfigDir is what a daemon's tools take as -c.
func (d *Daemon) ConfigDir() string {
	return filepath.Join(d.Host.Info.Root, d.peerFolder, configFolder)
}

// SockDir is kept short, since a socket's path may have only 107 bytes.
func (d *Daemon) SockDir() string { return filepath.Join(d.rootDir(), d.peerFolder, "sock") }

// CacheDir is the daemon's cachedir.
func (d *Daemon) CacheDir() string { return filepath.Join(d.rootDir(), "cache") }

// rootDir is shared by the daemons that read the master's file.
func (d *Daemon) rootDir() string {
	if d.Role == scenario.Minion {
		return filepath.Join(d.Host.Info.Root, string(scenario.Minion))
	}
	return filepath.Join(d.Host.Info.Root, string(scenario.Master))
}

// pkiFolder is below the host's root.
func (d *Daemon) pkiFolder() string {
	if d.Role == scenario.Syndic {
		return filepath.Join(string(scenario.Master), "syndic-pki")
	}
	return filepath.Join(filepath.Base(d.rootDir()), d.peerFolder, "pki")
}

func (s *Site) confine(d *Daemon) confinement {
	return confinement{
		RootDir: d.rootDir(), SockDir: d.SockDir(), CacheDir: d.CacheDir(), PKIDir: filepath.Join(d.Host.Info.Root, d.pkiFolder()),
		User: cmp.Or(d.account(), d.Host.Info.User), Transport: s.spec.Transport,
	}
}

// port is the same on every master.
func (s *Site) port(which int) int { return s.Master().Host.Info.Ports[which] }

func (s *Site) requestAddress(host string) string {
	return net.JoinHostPort(host, strconv.Itoa(s.port(requestPort)))
}

// apiAddress is on the loopback of the master's host, from where its agent makes the requests.
func (s *Site) apiAddress() string {
	return net.JoinHostPort("127.0.0.1", strconv.Itoa(s.port(apiPort)))
}

// filtering is copied to every minion, since under zmq_filtering both sides must agree.
func (s *Site) filtering() bool { return s.Master().Config.Map().At("zmq_filtering") == true }

// writeOptions writes a daemon's configuration file. An api's options are in its master's.
func (s *Site) writeOptions(ctx context.Context, d *Daemon) error {
	switch d.Role {
	case scenario.Master:
		return s.configureMaster(ctx, d)
	case scenario.Minion, scenario.Syndic:
		return s.configureMinion(ctx, d)
	}
	return nil
}

// configure writes a daemon's configuration and files, and runs its setup.
func (s *Site) configure(ctx context.Context, d *Daemon) error {
	err := s.writeOptions(ctx, d)
	if err == nil && d.Role == scenario.Master {
		err = d.write(ctx, treesFolder, s.spec.Scenario.Files)
	}
	if err == nil {
		err = s.copyOwn(ctx, d)
	}
	if err == nil {
		err = s.handOutKeys(ctx, d)
	}
	if err == nil {
		err = d.write(ctx, "", d.Files)
	}
	if err == nil {
		err = d.handOver(ctx)
	}
	if err == nil {
		err = s.prefetch(ctx, d)
	}
	if err != nil || d.Setup == "" {
		return err
	}
	output, err := d.Within(startLimit).Shell(ctx, d.Setup)
	if err == nil && output.Status != 0 {
		return fmt.Errorf("the setup of %s exited with %d\n%s", d.Name, output.Status, agent.Tail(string(output.Stdout)+string(output.Stderr)))
	}
	return err
}

func (s *Site) configureMaster(ctx context.Context, master *Daemon) error {
	tree := func(name string) []string { return []string{filepath.Join(master.Host.Info.Root, treesFolder, name)} }
	var syndics []string
	for _, d := range s.DaemonsWith(scenario.Syndic) {
		if slices.Contains(d.Masters, s.spec.Scenario.FrontOf(master.Name)) {
			syndics = append(syndics, d.Name)
		}
	}
	options := masterOptions{
		confinement: s.confine(master), Interface: master.address(), AutoAccept: true,
		PublishPort: s.port(publishPort), RequestPort: s.port(requestPort), RunnerDirs: tree("runners"),
		FileRoots: map[string][]string{"base": tree("salt")}, PillarRoots: map[string][]string{"base": tree("pillar")},
		OrderMasters: len(syndics) > 0, Syndics: syndics,
	}
	if s.spec.Own != nil {
		options.FileRoots, options.PillarRoots = nil, nil // The site's have their own environments, in their own order.
	}
	layers := []any{options, master.Release().MasterOptions(s.spec.Transport)}
	for _, d := range s.Daemons {
		switch {
		case d.Host != master.Host, master.Cluster:
		case d.Role == scenario.API:
			layers = append(layers, s.apiOptions(d), d.Config.Map())
		case d.Role == scenario.Syndic:
			masters, err := s.mastersOf(ctx, d)
			if err != nil {
				return err
			}
			layers = append(layers, syndicOptions{masters, s.port(requestPort)}, d.Config.Map())
		}
	}
	cluster, err := s.clusterOptions(master)
	if err != nil {
		return err
	}
	return master.writeConfig(ctx, slices.Concat(layers, cluster, []any{master.Config.Map()})...)
}

func (s *Site) apiOptions(api *Daemon) apiOptions {
	options := apiOptions{
		Clients: []string{"local", "local_async", "runner", "runner_async", "wheel"}, Secret: s.secret,
		Auth: map[string]map[string][]string{apiBackend: {apiUser: {".*", "@runner", "@wheel", "@jobs"}}},
	}
	if api.Server == tornado {
		options.Tornado = &apiServer{Address: "127.0.0.1", Port: s.port(apiPort), DisableSSL: true, WebSockets: true}
	} else {
		options.CherryPy = &apiServer{Host: "127.0.0.1", Port: s.port(apiPort), DisableSSL: true}
	}
	return options
}

// Write puts files into the trees of every master.
func (s *Site) Write(ctx context.Context, files map[string]scenario.File) error {
	for _, master := range s.DaemonsWith(scenario.Master) {
		if err := master.write(ctx, treesFolder, files); err != nil {
			return err
		}
	}
	return nil
}

func (d *Daemon) write(ctx context.Context, folder string, files map[string]scenario.File) error {
	return d.Host.Write(ctx, d.site.place(d.Host, folder, files)...)
}

// configureMinion serves a syndic too, which takes its id and keys from a minion's file.
func (s *Site) configureMinion(ctx context.Context, d *Daemon) error {
	options, err := s.minionOptions(ctx, d)
	if err != nil {
		return err
	}
	if d.ProxyType != "" {
		return d.configureProxy(ctx, options)
	}
	return d.writeConfig(ctx, options, d.Config.Map())
}

func (s *Site) minionOptions(ctx context.Context, d *Daemon) (minionOptions, error) {
	masters, err := s.mastersOf(ctx, d)
	return minionOptions{
		confinement: s.confine(d), ID: d.Name, Masters: masters, MasterPort: s.port(requestPort), PublishPort: s.port(publishPort),
		AcceptanceWait: 1, Filtering: s.filtering(),
	}, err
}

func (d *Daemon) writeConfig(ctx context.Context, layers ...any) error {
	name := scenario.Minion
	if d.Role == scenario.Master {
		name = scenario.Master
	}
	config, err := d.adapt(ctx, name)
	if err != nil {
		return err
	}
	for _, layer := range layers {
		scenario.Overlay(config, value.From(layer).(*value.Map))
	}
	for _, change := range d.changes {
		scenario.Overlay(config, change)
	}
	if d.ProxyType != "" {
		name = proxyFile
	}
	return d.Host.Write(ctx, agent.File{Path: filepath.Join(d.peerFolder, configFolder, string(name)), Text: d.Expand(saltyaml.Dump(config))})
}

// Plain is the reverse of Expand.
func (d *Daemon) Plain(text string) string {
	return strings.ReplaceAll(text, d.Host.Info.Root+"/", scenario.RootMark+"/")
}
