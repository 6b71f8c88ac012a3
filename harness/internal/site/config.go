package site

import (
	"context"
	"crypto/rand"
	"net"
	"path/filepath"
	"strconv"

	"github.com/saltsim/saltsim/harness/internal/agent"
	"github.com/saltsim/saltsim/harness/internal/scenario"
	"github.com/saltsim/saltsim/harness/internal/target"
	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// Below a host's root.
const (
	configFolder = "etc"
	treesFolder  = "srv"
)

// Indexes into the ports of the master's host.
const (
	publishPort = iota
	requestPort
	apiPort
)

const (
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
	User      string `salt:"user"`
	Transport string `salt:"transport"`
	FQDNs     bool   `salt:"enable_fqdns_grains"`
}

type masterOptions struct {
	confinement
	Interface   string              `salt:"interface"`
	PublishPort int                 `salt:"publish_port"`
	RequestPort int                 `salt:"ret_port"`
	AutoAccept  bool                `salt:"auto_accept"`
	FileRoots   map[string][]string `salt:"file_roots"`
	PillarRoots map[string][]string `salt:"pillar_roots"`
	RunnerDirs  []string            `salt:"runner_dirs"`
}

type apiOptions struct {
	Server struct {
		Host       string `salt:"host"`
		Port       int    `salt:"port"`
		DisableSSL bool   `salt:"disable_ssl"`
	} `salt:"rest_cherrypy"`
	Clients []string                       `salt:"netapi_enable_clients"`
	Auth    map[string]map[string][]string `salt:"external_auth"`
	Secret  string                         `salt:"sharedsecret"`
}

type minionOptions struct {
	confinement
	ID             string `salt:"id"`
	Master         string `salt:"master"`
	MasterPort     int    `salt:"master_port"`
	AcceptanceWait int    `salt:"acceptance_wait_time"`
	// Salt sends a return again after 5 to 10 s, so on a busy machine a slow master would seem to double it.
	ReturnWait    int  `salt:"return_retry_timer"`
	ReturnWaitMax int  `salt:"return_retry_timer_max"`
	Filtering     bool `salt:"zmq_filtering,omitempty"`
}

// ConfigDir is what a daemon's tools take as -c.
func (d *Daemon) ConfigDir() string { return filepath.Join(d.Host.Info.Root, configFolder) }

// SockDir is kept short, since a socket's path may have only 107 bytes.
func (d *Daemon) SockDir() string { return filepath.Join(d.rootDir(), "sock") }

func (d *Daemon) rootDir() string { return filepath.Join(d.Host.Info.Root, string(d.Role)) }

func (s *Site) confine(d *Daemon) confinement {
	return confinement{
		RootDir: d.rootDir(), SockDir: d.SockDir(), CacheDir: filepath.Join(d.rootDir(), "cache"),
		User: d.Host.Info.User, Transport: s.plan.Transport,
	}
}

func (s *Site) port(which int) int { return s.Master().Host.Info.Ports[which] }

func (s *Site) requestAddress() string {
	return net.JoinHostPort(s.Master().Host.Address, strconv.Itoa(s.port(requestPort)))
}

// apiAddress is on the loopback of the master's host, from where its agent makes the requests.
func (s *Site) apiAddress() string {
	return net.JoinHostPort("127.0.0.1", strconv.Itoa(s.port(apiPort)))
}

// filtering is copied to every minion, since under zmq_filtering both sides must agree.
func (s *Site) filtering() bool { return s.Master().Config.Map().At("zmq_filtering") == true }

func (s *Site) configureMaster(ctx context.Context, version string) error {
	master := s.Master()
	tree := func(name string) []string { return []string{filepath.Join(master.Host.Info.Root, treesFolder, name)} }
	layers := []any{masterOptions{
		confinement: s.confine(master), Interface: master.Host.Address, AutoAccept: true,
		PublishPort: s.port(publishPort), RequestPort: s.port(requestPort), RunnerDirs: tree("runners"),
		FileRoots: map[string][]string{"base": tree("salt")}, PillarRoots: map[string][]string{"base": tree("pillar")},
	}, target.MasterOptions(version, s.plan.Transport)}
	for _, api := range s.plan.Scenario.NodesWith(scenario.API) {
		s.secret = "s" + rand.Text()
		options := apiOptions{
			Clients: scenario.Clients, Secret: s.secret,
			Auth: map[string]map[string][]string{apiBackend: {apiUser: {".*", "@runner", "@wheel", "@jobs"}}},
		}
		options.Server.Host, options.Server.Port, options.Server.DisableSSL = "127.0.0.1", s.port(apiPort), true
		layers = append(layers, options, api.Config.Map())
	}
	if err := s.Write(ctx, s.plan.Scenario.Files); err != nil {
		return err
	}
	return master.writeConfig(ctx, append(layers, master.Config.Map())...)
}

// Write puts files into the master's trees.
func (s *Site) Write(ctx context.Context, files map[string]scenario.File) error {
	var placed []agent.File
	for path, file := range files {
		placed = append(placed, agent.File{Path: filepath.Join(treesFolder, path), Text: *file.Text})
	}
	return s.Master().Host.Write(ctx, placed...)
}

func (s *Site) configureMinion(ctx context.Context, d *Daemon) error {
	return d.writeConfig(ctx, minionOptions{
		confinement: s.confine(d), ID: d.Name, Master: s.Master().Host.Address, MasterPort: s.port(requestPort),
		AcceptanceWait: 1, ReturnWait: 60, ReturnWaitMax: 60, Filtering: s.filtering(),
	}, d.Config.Map())
}

func (d *Daemon) writeConfig(ctx context.Context, layers ...any) error {
	config := value.NewMap()
	for _, layer := range layers {
		overlay(config, value.From(layer).(*value.Map))
	}
	text := protocol.DumpYAML(config)
	return d.Host.Write(ctx, agent.File{Path: filepath.Join(configFolder, string(d.Role)), Text: text})
}

// overlay merges mappings, so that a scenario can add to rest_cherrypy or file_roots without losing the site's part.
func overlay(config, layer *value.Map) {
	for key, v := range layer.All() {
		below, _ := config.At(key).(*value.Map)
		if above, ok := v.(*value.Map); ok && below != nil {
			overlay(below, above)
		} else {
			config.Set(key, value.Clone(v))
		}
	}
}
