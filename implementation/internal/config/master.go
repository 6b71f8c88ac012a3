package config

import (
	"cmp"
	_ "embed" // the defaults
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

//go:embed master_defaults.yaml
var masterDefaults []byte

// Master is the configuration of a master and of the tools that run beside it.
type Master struct {
	// HandedKeys are those that publisher_acl users were given before the master gave up root, by name.
	HandedKeys map[string]string

	Daemon
	PAM
	JobStorage
	Cluster

	Interface     string        `salt:"interface"`
	RetPort       int           `salt:"ret_port"`
	MaxOpenFiles  int           `salt:"max_open_files"`
	WorkerThreads int           `salt:"worker_threads"`
	LoopInterval  time.Duration `salt:"loop_interval"`
	KeyLogFile    string        `salt:"key_logfile,orFalse"`

	IPCMode                string        `salt:"ipc_mode"`
	EventPubPort           int           `salt:"tcp_master_pub_port"`
	EventPullPort          int           `salt:"tcp_master_pull_port"`
	HeartbeatMillis        int           `salt:"zmq_heartbeat_ivl"`
	HeartbeatTimeoutMillis int           `salt:"zmq_heartbeat_timeout"`
	TCPKeepAlive           bool          `salt:"tcp_keepalive"`
	TCPKeepAliveIdle       time.Duration `salt:"tcp_keepalive_idle"`
	TCPKeepAliveInterval   time.Duration `salt:"tcp_keepalive_intvl"`
	TCPKeepAliveCount      int           `salt:"tcp_keepalive_cnt"`

	KeyPass                   string        `salt:"key_pass"`
	SigningKeyPass            string        `salt:"signing_key_pass"`
	AutoAccept                bool          `salt:"auto_accept"`
	AutosignFile              string        `salt:"autosign_file"`
	AutorejectFile            string        `salt:"autoreject_file"`
	AutosignGrainsDir         string        `salt:"autosign_grains_dir"`
	AutosignTimeoutMinutes    int           `salt:"autosign_timeout"`
	PermissivePKIAccess       bool          `salt:"permissive_pki_access"`
	MaxMinions                int           `salt:"max_minions"`
	MaxPendingKeys            int           `salt:"max_pending_keys"`
	AuthEvents                bool          `salt:"auth_events"`
	MinimumAuthVersion        int           `salt:"minimum_auth_version"`
	RequestServerTTL          time.Duration `salt:"request_server_ttl"`
	PublishSession            time.Duration `salt:"publish_session"`
	RotateAESKey              bool          `salt:"rotate_aes_key"`
	PingOnRotate              bool          `salt:"ping_on_rotate"`
	SignPubMessages           bool          `salt:"sign_pub_messages"`
	PublishSigningAlgorithm   string        `salt:"publish_signing_algorithm"`
	MasterSignPubkey          bool          `salt:"master_sign_pubkey"`
	MasterSignKeyName         string        `salt:"master_sign_key_name"`
	MasterUsePubkeySignature  bool          `salt:"master_use_pubkey_signature"`
	MasterPubkeySignature     string        `salt:"master_pubkey_signature"`
	RequireMinionSignMessages bool          `salt:"require_minion_sign_messages"`
	DropMessagesSignatureFail bool          `salt:"drop_messages_signature_fail"`
	AllowMinionKeyRevoke      bool          `salt:"allow_minion_key_revoke"`
	PreserveMinionCache       bool          `salt:"preserve_minion_cache"`

	PublisherACL          *value.Map    `salt:"publisher_acl"`
	PublisherACLBlacklist *value.Map    `salt:"publisher_acl_blacklist"`
	SudoACL               bool          `salt:"sudo_acl"`
	ExternalAuth          *value.Map    `salt:"external_auth"`
	SharedSecret          string        `salt:"sharedsecret"`
	PermissiveACL         bool          `salt:"permissive_acl"`
	TokenDir              string        `salt:"token_dir"`
	TokenExpire           time.Duration `salt:"token_expire"`
	// TokenExpireUserOverride is True, False, or maps each back end to the users who may choose a lifetime.
	TokenExpireUserOverride any        `salt:"token_expire_user_override"`
	NetAPIEnableClients     []string   `salt:"netapi_enable_clients"`
	Peer                    *value.Map `salt:"peer"`
	PeerRun                 *value.Map `salt:"peer_run"`
	MineGet                 *value.Map `salt:"mine_get"`

	Timeout              time.Duration `salt:"timeout"`
	PublishTimeout       time.Duration `salt:"publish_timeout"`
	GatherJobTimeout     time.Duration `salt:"gather_job_timeout"`
	UniqueJID            bool          `salt:"unique_jid"`
	JobCache             bool          `salt:"job_cache"`
	JobCacheStoreEndtime bool          `salt:"job_cache_store_endtime"`
	KeepJobs             time.Duration `salt:"keep_jobs_seconds"`
	// KeepJobsHours is the older option. KeepJobs has taken it into account.
	KeepJobsHours         float64 `salt:"keep_jobs"`
	RunnerReturns         bool    `salt:"runner_returns"`
	MinionDataCache       bool    `salt:"minion_data_cache"`
	MinionDataCacheEvents bool    `salt:"minion_data_cache_events"`
	EnforceMineCache      bool    `salt:"enforce_mine_cache"`

	FileserverBackend       []string      `salt:"fileserver_backend"`
	FileBufferSize          int           `salt:"file_buffer_size"`
	FileRecv                bool          `salt:"file_recv"`
	FileRecvMaxMiB          int           `salt:"file_recv_max_size"`
	GitFSRemotes            []any         `salt:"gitfs_remotes"`
	GitFSUpdateInterval     time.Duration `salt:"gitfs_update_interval"`
	GitPillarUpdateInterval time.Duration `salt:"git_pillar_update_interval"`

	MasterTops *value.Map `salt:"master_tops"`
	TopsDirs   []string   `salt:"top_dirs"`

	PillarCache    bool          `salt:"pillar_cache"`
	PillarCacheTTL time.Duration `salt:"pillar_cache_ttl"`

	// Reactor is a list of rules or the name of a file of them, which package reactor reads.
	Reactor              any        `salt:"reactor"`
	ReactorWorkerThreads int        `salt:"reactor_worker_threads"`
	ReactorWorkerHWM     int        `salt:"reactor_worker_hwm"`
	PresenceEvents       bool       `salt:"presence_events"`
	Schedule             *value.Map `salt:"schedule"`
	Whens                *value.Map `salt:"whens"`
	RunnerDirs           []string   `salt:"runner_dirs"`

	SQLiteQueueDir string     `salt:"sqlite_queue_dir"`
	RunnerQueue    *value.Map `salt:"runner_queue"`

	OrderMasters   bool          `salt:"order_masters"`
	MasterID       string        `salt:"master_id"`
	SyndicWait     time.Duration `salt:"syndic_wait"`
	SyndicDir      string        `salt:"syndic_dir"`
	TrustedSyndics []string      `salt:"trusted_syndics"`

	SyndicLogFile string `salt:"syndic_log_file,orFalse"`
	SyndicPIDFile string `salt:"syndic_pidfile,orFalse"`

	ShowTimeout   DefaultOn `salt:"show_timeout"`
	ShowJID       bool      `salt:"show_jid"`
	CLISummary    bool      `salt:"cli_summary"`
	CopyChunkSize int       `salt:"salt_cp_chunk_size"`
	TokenFile     string    `salt:"token_file"`

	// RestCherryPy and RestTornado are mappings, which package api reads.
	RestCherryPy any           `salt:"rest_cherrypy"`
	RestTornado  any           `salt:"rest_tornado"`
	RestTimeout  time.Duration `salt:"rest_timeout"`
	APILogFile   string        `salt:"api_logfile,orFalse"`
	APIPIDFile   string        `salt:"api_pidfile,orFalse"`

	Metrics *value.Map `salt:"metrics"`

	// unresolved has an error for each sdb:// value that could not be looked up.
	unresolved []error
}

// LoadMaster reads the master configuration file at path, such as /etc/salt/master.
func LoadMaster(path string) (*Master, error) {
	given, err := Read(path, "master.d/*.conf")
	if err != nil {
		return nil, err
	}
	master, err := NewMaster(given)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return master, nil
}

// NewMaster lays the given options over the master's defaults.
func NewMaster(given *value.Map) (*Master, error) {
	given, unresolved := resolveReferences(given)
	options, err := Overlay(masterDefaults, given)
	if err != nil {
		return nil, err
	}
	deriveMasterOptions(options, given)
	master := &Master{Daemon: Daemon{Opts: options, Given: given}, unresolved: unresolved}
	if err := Decode(options, master); err != nil {
		return nil, err
	}
	master.settleKeydir()
	master.Interface = strings.Trim(master.Interface, "[]")
	return master, errors.Join(
		master.Validate(),
		within("ret_port", master.RetPort, 0, 65535),
		within("returner_queue_size", master.ReturnerQueueMiB, 1, math.MaxInt32),
		master.checkCluster(),
		master.checkFIPS("publish_signing_algorithm"),
		within("minimum_auth_version", master.MinimumAuthVersion, 0, 3),
		within("file_buffer_size", master.FileBufferSize, 1, 1<<26),
		oneOf("publish_signing_algorithm", master.PublishSigningAlgorithm, "PKCS1v15-SHA1", "PKCS1v15-SHA224"),
	)
}

func deriveMasterOptions(options, given *value.Map) {
	cache, _ := options.At("cachedir").(string)
	// Salt does this to keep socket paths short, and its tools look there.
	if sockets, _ := options.At("sock_dir").(string); len(sockets) > len(cache)+10 {
		options.Set("sock_dir", filepath.Join(cache, ".salt-unix"))
	}
	options.Set("token_dir", filepath.Join(cache, "tokens"))
	options.Set("syndic_dir", filepath.Join(cache, "syndics"))
	if dir, _ := options.At("extension_modules").(string); dir == "" {
		options.Set("extension_modules", filepath.Join(cache, "extmods"))
	}
	if options.At("id") == nil {
		host, _ := os.Hostname()
		options.Set("id", host+"_master")
	}
	// The peers of a cluster know one another by their bare host names.
	if id, isText := options.At("id").(string); isText && pyval.Truthy(options.At("cluster_id")) {
		options.Set("id", strings.TrimSuffix(id, "_master"))
	}
	if name, _ := options.At("user").(string); name == "" {
		options.Set("user", CurrentUser())
	}
	// The older option counts for as long as the newer one has its default value.
	if hours, err := number(given.At("keep_jobs")); err == nil && options.At("keep_jobs_seconds") == int64(86400) {
		options.Set("keep_jobs_seconds", int64(hours*3600))
	}
	// These keep their defaults even if null. Without files of its own the API would contend for the master's.
	for name, setting := range value.NewMap("api_logfile", "/var/log/salt/api", "api_pidfile", "/var/run/salt-api.pid", "rest_timeout", 300).All() {
		if options.At(name) == nil {
			options.Set(name, setting)
		}
	}
	settleWriteBuffer(options)
	settleFIPS(options, given)
	options.Set("__role", "master")
	Reroot(options, "pki_dir", "cachedir", "pidfile", "sock_dir", "extension_modules", "autosign_file",
		"autoreject_file", "autosign_grains_dir", "token_dir", "syndic_dir", "log_file", "key_logfile",
		"sqlite_queue_dir", "syndic_log_file", "syndic_pidfile", "api_logfile", "api_pidfile")
}

// ForTool returns the options of a tool that has its own log file or pidfile in the master's configuration.
func (m *Master) ForTool(name string) *Daemon {
	own := m.Daemon
	switch name {
	case "salt-key":
		own.LogFile = cmp.Or(m.KeyLogFile, m.LogFile)
	case "salt-api":
		own.LogFile, own.PIDFile = cmp.Or(m.APILogFile, m.LogFile), m.APIPIDFile
	case "salt-syndic":
		own.LogFile, own.PIDFile = cmp.Or(m.SyndicLogFile, m.LogFile), m.SyndicPIDFile
	}
	return &own
}

// RequestAddress is where a tool on the master's host reaches the request port.
func (m *Master) RequestAddress() string {
	host := m.Interface
	switch host {
	case "", "0.0.0.0":
		host = "127.0.0.1"
	case "::":
		host = "::1"
	}
	return net.JoinHostPort(host, strconv.Itoa(m.RetPort))
}
