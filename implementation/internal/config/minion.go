package config

import (
	_ "embed" // the defaults
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"net"
	"net/netip"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

//go:embed minion_defaults.yaml
var minionDefaults []byte

// Minion is the configuration of salt-minion and salt-call.
type Minion struct {
	Daemon
	Naming
	ReturnTiming

	Masters                []string      `salt:"master"`
	MasterType             string        `salt:"master_type"`
	MasterPort             int           `salt:"master_port"`
	MasterFinger           string        `salt:"master_finger"`
	MasterShuffle          bool          `salt:"master_shuffle"`
	RandomMaster           bool          `salt:"random_master"`
	MasterAliveInterval    time.Duration `salt:"master_alive_interval"`
	MasterFailback         bool          `salt:"master_failback"`
	MasterFailbackInterval time.Duration `salt:"master_failback_interval"`

	EncryptionAlgorithm    string   `salt:"encryption_algorithm"`
	SigningAlgorithm       string   `salt:"signing_algorithm"`
	VerifyMasterPubkeySign bool     `salt:"verify_master_pubkey_sign"`
	MasterSignKeyName      string   `salt:"master_sign_key_name"`
	SignPubMessages        bool     `salt:"sign_pub_messages"`
	MinionSignMessages     bool     `salt:"minion_sign_messages"`
	MinimumAuthVersion     int      `salt:"minimum_auth_version"`
	AutosignGrains         []string `salt:"autosign_grains"`

	AcceptanceWaitTime    time.Duration `salt:"acceptance_wait_time"`
	AcceptanceWaitTimeMax time.Duration `salt:"acceptance_wait_time_max"`
	RejectedRetry         bool          `salt:"rejected_retry"`
	AuthTimeout           time.Duration `salt:"auth_timeout"`
	AuthTries             int           `salt:"auth_tries"`
	RequestTries          int           `salt:"request_channel_tries"`
	ReauthDelay           time.Duration `salt:"random_reauth_delay"`
	ReconDefaultMillis    int           `salt:"recon_default"`
	ReconMaxMillis        int           `salt:"recon_max"`
	RandomStartupDelay    time.Duration `salt:"random_startup_delay"`
	PingIntervalMinutes   float64       `salt:"ping_interval"`
	LegacyStartupEvents   bool          `salt:"enable_legacy_startup_events"`
	StartEventGrains      []string      `salt:"start_event_grains"`
	PublishReturns        bool          `salt:"pub_ret"`

	ProcessCountMax  int           `salt:"process_count_max"`
	ProcessQueueMax  int           `salt:"process_queue_max"`
	RecentJobs       int           `salt:"minion_jid_queue_hwm"`
	MultifuncOrdered bool          `salt:"multifunc_ordered"`
	CacheJobs        bool          `salt:"cache_jobs"`
	Returners        []string      `salt:"return"`
	LoopInterval     time.Duration `salt:"loop_interval"`
	StartupStates    string        `salt:"startup_states"`
	// SLSList and TopFile are what startup_states: sls and top apply.
	SLSList           []string   `salt:"sls_list"`
	TopFile           string     `salt:"top_file,orFalse"`
	ScheduleReturners []string   `salt:"schedule_returner"`
	Schedule          *value.Map `salt:"schedule"`
	Beacons           *value.Map `salt:"beacons"`

	MineEnabled         bool    `salt:"mine_enabled"`
	MineReturnJob       bool    `salt:"mine_return_job"`
	MineIntervalMinutes float64 `salt:"mine_interval"`

	GrainsBlacklist      []string `salt:"grains_blacklist"`
	GrainsDeepMerge      bool     `salt:"grains_deep_merge"`
	GrainsRefreshMinutes float64  `salt:"grains_refresh_every"`

	UseMasterWhenLocal bool     `salt:"use_master_when_local"`
	FileBufferSize     int      `salt:"file_buffer_size"`
	PassToExtPillars   []string `salt:"pass_to_ext_pillars"`
	// Environment is the older name of saltenv. Saltenv has taken it into account.
	Environment string `salt:"environment,orFalse"`

	ReturnerDirs        []string `salt:"returner_dirs"`
	GrainsDirs          []string `salt:"grains_dirs"`
	BeaconsDirs         []string `salt:"beacons_dirs"`
	CleanDynamicModules bool     `salt:"clean_dynamic_modules"`

	// idCache is where a guessed id belongs; empty when the id was not guessed.
	idCache string
}

// LoadMinion reads the minion configuration file at path, such as /etc/salt/minion.
// overrides, such as those of a command line, win over the files.
func LoadMinion(path string, overrides ...*value.Map) (*Minion, error) {
	given, err := Read(path, "minion.d/*.conf")
	if err != nil {
		return nil, err
	}
	for _, override := range overrides {
		replace(given, override)
	}
	minion, err := NewMinion(given)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return minion, nil
}

// NewMinion lays the given options over the minion's defaults.
func NewMinion(given *value.Map) (*Minion, error) {
	given, _ = resolveReferences(given) // config.get tries the rest again, and reports why it cannot
	options, err := Overlay(minionDefaults, given)
	if err != nil {
		return nil, err
	}
	minion := &Minion{Daemon: Daemon{Opts: options, Given: given}}
	if err := minion.settleID(); err != nil {
		return nil, err
	}
	deriveMinionOptions(options, minion.AppendIDToDirs)
	settleFIPS(options, given)
	if err := Decode(options, minion); err != nil {
		return nil, err
	}
	minion.settleKeydir()
	return minion, errors.Join(
		minion.Validate(),
		minion.checkMasters(),
		minion.refuseOptions(),
		minion.checkFIPS("encryption_algorithm", "signing_algorithm"),
		within("minimum_auth_version", minion.MinimumAuthVersion, 0, 3),
		within("return_retry_tries", minion.ReturnTries, 1, math.MaxInt32),
		within("master_port", minion.MasterPort, 0, 65535),
		within("file_buffer_size", minion.FileBufferSize, 1, 1<<26),
		oneOf("master_type", minion.MasterType, "str", "failover", "disable"),
		oneOf("file_client", minion.FileClient, "remote", "local"),
		oneOf("encryption_algorithm", minion.EncryptionAlgorithm, "OAEP-SHA1", "OAEP-SHA224"),
		oneOf("signing_algorithm", minion.SigningAlgorithm, "PKCS1v15-SHA1", "PKCS1v15-SHA224"),
		oneOf("startup_states", minion.StartupStates, "", "highstate", "sls", "top"),
	)
}

func deriveMinionOptions(options *value.Map, appendIDTo []string) {
	text := func(name string) string {
		setting, _ := options.At(name).(string)
		return setting
	}
	if options.At("saltenv") == nil {
		options.Set("saltenv", options.At("environment"))
	}
	if options.At("local") == true {
		options.Set("file_client", "local")
	}
	if text("conf_file") == "" {
		options.Set("conf_file", filepath.Join(text("root_dir"), "etc/salt/minion"))
	}
	options.Set("config_dir", filepath.Dir(text("conf_file")))
	if text("user") == "" {
		options.Set("user", CurrentUser())
	}
	for _, name := range appendIDTo {
		if name == "pki_dir" || name == "cachedir" || name == "extension_modules" {
			options.Set(name, filepath.Join(text(name), text("id")))
		}
	}
	// Salt does this to keep socket paths short, and its tools look there.
	if len(text("sock_dir")) > len(text("cachedir"))+10 {
		options.Set("sock_dir", filepath.Join(text("cachedir"), ".salt-unix"))
	}
	if text("extension_modules") == "" {
		options.Set("extension_modules", filepath.Join(text("cachedir"), "extmods"))
	}
	settleWriteBuffer(options)
	options.Set("__role", "minion")
	Reroot(options, "pki_dir", "cachedir", "sock_dir", "extension_modules", "pidfile", "log_file")
}

// LocalFiles reports whether files and pillar come from this machine's roots.
func (m *Minion) LocalFiles() bool { return m.FileClient == "local" || m.MasterType == "disable" }

// Masterless reports whether the minion talks to no master at all.
func (m *Minion) Masterless() bool {
	return m.MasterType == "disable" || m.FileClient == "local" && !m.UseMasterWhenLocal
}

// ExtensionDirs lists the configured folders of a kind of extension, such as "states".
func (m *Minion) ExtensionDirs(kind string) []string {
	return map[string][]string{
		"modules": m.ModuleDirs, "states": m.StatesDirs, "returners": m.ReturnerDirs, "grains": m.GrainsDirs,
		"beacons": m.BeaconsDirs, "engines": m.EnginesDirs, "utils": m.UtilsDirs,
	}[kind]
}

// ReturnWait draws how long to wait for the master to acknowledge a return.
func (m *Minion) ReturnWait() time.Duration {
	least := max(m.ReturnTimer, time.Second)
	return least + rand.N(max(m.ReturnTimerMax-least, 1))
}

// DropInPath returns the path of a file in the folder of default_include.
func (m *Minion) DropInPath(name string) string {
	folder := "minion.d"
	if len(m.DefaultInclude) == 1 {
		folder = filepath.Dir(m.DefaultInclude[0])
	}
	return includePath(filepath.Join(folder, name), m.ConfFile)
}

// MasterEndpoint splits an entry of Masters, which may carry its own port, into host and request port.
func (m *Minion) MasterEndpoint(master string) (host string, port int, err error) {
	bare := strings.Trim(master, "[]")
	if _, err := netip.ParseAddr(bare); err == nil || !strings.Contains(master, ":") {
		return bare, m.MasterPort, nil
	}
	host, digits, err := net.SplitHostPort(master)
	if err == nil {
		port, err = strconv.Atoi(digits)
	}
	if err != nil {
		return "", 0, fmt.Errorf("option master: %q is neither a host nor host:port", master)
	}
	return host, port, within("master's port", port, 1, 65535)
}

func (m *Minion) checkMasters() error {
	if m.Masterless() {
		return nil
	}
	if len(m.Masters) == 0 {
		return errors.New("option master is empty; name a master, or set file_client: local")
	}
	var problems []error
	for _, master := range m.Masters {
		_, _, err := m.MasterEndpoint(master)
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

// refuseOptions stops a minion whose configuration counts on a protection, or a source of
// pillar or files, that saltgo lacks.
func (m *Minion) refuseOptions() error {
	given := m.Given
	problems := []error{RefuseRestrictions(given)}
	if m.LocalFiles() && pyval.Truthy(given.At("master_tops")) {
		problems = append(problems, unsafeToIgnore("master_tops", "a source of top data"))
	}
	for _, backend := range textList(given.At("fileserver_backend")) {
		if m.LocalFiles() && backend != "roots" {
			problems = append(problems, unsafeToIgnore("fileserver_backend", "the back end "+backend))
		}
	}
	for _, name := range []string{"sudo_user", "id_function", "gitfs_remotes"} {
		if pyval.Truthy(given.At(name)) {
			problems = append(problems, fmt.Errorf("option %s is not available in saltgo's minion", name))
		}
	}
	if slices.ContainsFunc(textList(given.At("module_executors")), func(name string) bool { return name != "direct_call" }) {
		problems = append(problems, errors.New("option module_executors: only direct_call is available"))
	}
	return errors.Join(problems...)
}
