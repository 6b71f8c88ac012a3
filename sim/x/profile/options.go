package profile

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/sim/x/suggest"
)

// Options are those of Salt's minion that a virtual one acts on.
type Options struct {
	AuthTimeout       Seconds `salt:"auth_timeout"`
	AuthTries         int     `salt:"auth_tries"`
	AuthRetries       int     `salt:"auth_retries"`
	AuthSafeMode      bool    `salt:"auth_safemode"`
	AcceptanceWait    Seconds `salt:"acceptance_wait_time"`
	AcceptanceWaitMax Seconds `salt:"acceptance_wait_time_max"`
	RejectedRetry     bool    `salt:"rejected_retry"`
	StartupDelay      Seconds `salt:"random_startup_delay"`
	ReauthDelay       Seconds `salt:"random_reauth_delay"`

	ReturnTimer    Seconds `salt:"return_retry_timer"`
	ReturnTimerMax Seconds `salt:"return_retry_timer_max"`
	ReturnTries    int     `salt:"return_retry_tries"`
	RequestTimeout Seconds `salt:"request_channel_timeout"`
	RequestTries   int     `salt:"request_channel_tries"`

	ReconMillis    int     `salt:"recon_default"`
	ReconMaxMillis int     `salt:"recon_max"`
	ReconRandomize bool    `salt:"recon_randomize"`
	ZMQMonitor     bool    `salt:"zmq_monitor"`
	TCPBackoff     Seconds `salt:"tcp_reconnect_backoff"`
	AliveInterval  Seconds `salt:"master_alive_interval"`
	MasterTries    int     `salt:"master_tries"`

	EncryptionAlgorithm string `salt:"encryption_algorithm"`
	SigningAlgorithm    string `salt:"signing_algorithm"`
	SignMessages        bool   `salt:"minion_sign_messages"`
	SSL                 any    `salt:"ssl"`

	SaltEnv          any      `salt:"saltenv"`
	PillarEnv        any      `salt:"pillarenv"`
	LegacyStartEvent bool     `salt:"enable_legacy_startup_events"`
	StartEventGrains []string `salt:"start_event_grains"`
	StartupStates    string   `salt:"startup_states"`
	SLSList          []string `salt:"sls_list"`
	TopFile          string   `salt:"top_file"`
	AutoloadModules  bool     `salt:"autoload_dynamic_modules"`

	MineEnabled   bool       `salt:"mine_enabled"`
	MineMinutes   float64    `salt:"mine_interval"`
	MineReturnJob bool       `salt:"mine_return_job"`
	MineFunctions *value.Map `salt:"mine_functions"`
	PingMinutes   float64    `salt:"ping_interval"`
	Schedule      *value.Map `salt:"schedule"`
	Beacons       *value.Map `salt:"beacons"`
	LoopInterval  Seconds    `salt:"loop_interval"`
}

// Seconds is a time as Salt's options give it.
type Seconds float64

// Duration converts it.
func (s Seconds) Duration() time.Duration { return time.Duration(float64(s) * float64(time.Second)) }

// saltsDefaults are those of Salt 3006.
var saltsDefaults = Options{
	AuthTimeout: 5, AuthTries: 7, AcceptanceWait: 10, ReauthDelay: 10,
	ReturnTimer: 5, ReturnTimerMax: 10, ReturnTries: 3, RequestTimeout: 60, RequestTries: 3,
	ReconMillis: 1000, ReconMaxMillis: 10000, ReconRandomize: true, TCPBackoff: 1, MasterTries: 1,
	LegacyStartEvent: true, AutoloadModules: true, MineEnabled: true, MineMinutes: 60, LoopInterval: 1,
}

// longestOption bounds every number, so that none overflows a duration in any unit.
const longestOption = 10_000_000

// OptionNames lists the options, sorted.
func OptionNames() []string { return slices.Sorted(maps.Keys(optionFields(&Options{}))) }

func optionFields(o *Options) map[string]reflect.Value {
	fields, whole := map[string]reflect.Value{}, reflect.ValueOf(o).Elem()
	for i := range whole.NumField() {
		fields[whole.Type().Field(i).Tag.Get("salt")] = whole.Field(i)
	}
	return fields
}

// OptionsOf lays mappings of a minion's options over Salt's defaults, the later over the earlier. It passes over those
// that a virtual minion has no use for. A mapping may be nil.
func OptionsOf(layers ...*value.Map) (*Options, error) {
	options := saltsDefaults
	fields := optionFields(&options)
	var problems []error
	for key, setting := range overlay(layers...).All() {
		name := fmt.Sprint(key)
		if field, known := fields[name]; known {
			if err := setOption(name, field, setting); err != nil {
				problems = append(problems, fmt.Errorf("%s: %w", name, err))
			}
		}
	}
	return &options, errors.Join(problems...)
}

// CheckOption is for an option that was written for virtual minions, where one that they would pass over is a mistake.
func CheckOption(name string, setting any) error {
	if !slices.Contains(OptionNames(), name) {
		return suggest.Unknown("option of a virtual minion", name, OptionNames())
	}
	_, err := OptionsOf(value.NewMap(name, setting))
	return err
}

// positiveOptions would make a minion spin at zero.
var positiveOptions = strings.Fields("auth_timeout return_retry_timer request_channel_timeout recon_default tcp_reconnect_backoff loop_interval")

func setOption(name string, field reflect.Value, setting any) error {
	if text, isText := setting.(string); isText && field.Kind() == reflect.Slice {
		setting = value.From(strings.Split(text, ","))
	}
	// Salt takes whatever is false in Python for an option that is off.
	list, isList := setting.([]any)
	if setting == false || setting == nil && name == "return_retry_timer_max" || isList && len(list) == 0 {
		if slices.Contains(positiveOptions, name) {
			return fmt.Errorf("expected a number above 0, got %v", setting)
		}
		field.SetZero()
		return nil
	}
	if err := value.Decode(setting, field.Addr().Interface()); err != nil {
		return err
	}
	if !field.CanFloat() && !field.CanInt() {
		return nil
	}
	switch number := field.Convert(reflect.TypeFor[float64]()).Float(); {
	case name == "master_tries" && number == -1:
	case !(number >= 0 && number <= longestOption):
		return fmt.Errorf("expected a number from 0 to %d, got %v", longestOption, setting)
	case number < 0.001 && slices.Contains(positiveOptions, name):
		return fmt.Errorf("expected a number above 0, got %v", setting)
	}
	return nil
}

// Caveats name the settings that do less in Salt than their names promise, and so do as little here.
func (o *Options) Caveats() (caveats []string) {
	if o.ReauthDelay != saltsDefaults.ReauthDelay {
		caveats = append(caveats, "the option random_reauth_delay does not spread the sign-ins after a key rotation, here or in "+
			"Salt 3006 to 3008; try auth_timeout, or random_startup_delay for a herd at start")
	}
	if o.ReturnTimerMax != 0 && o.ReturnTimer > o.ReturnTimerMax {
		caveats = append(caveats, fmt.Sprintf("the option return_retry_timer (%v) is above return_retry_timer_max (%v), so minions "+
			"wait %v s for a return's answer, here and in Salt; raise both", o.ReturnTimer, o.ReturnTimerMax, saltsDefaults.ReturnTimer))
	}
	return caveats
}

// ReturnTimeout draws how long each try of one return may take, from a share between 0 and 1.
func (o *Options) ReturnTimeout(share float64) time.Duration {
	switch spread := o.ReturnTimerMax - o.ReturnTimer; {
	case o.ReturnTimerMax == 0:
		return o.ReturnTimer.Duration()
	case spread < 0:
		return saltsDefaults.ReturnTimer.Duration()
	default:
		return (o.ReturnTimer + Seconds(int(share*float64(int(spread)+1)))).Duration()
	}
}
