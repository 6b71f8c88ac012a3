package config

import "github.com/saltsim/saltsim/implementation/value"

// JobOptions are the options that execution functions, states and templates act on. The master and a
// job's arguments can replace some of them for one job. The zero value behaves as Salt's defaults do,
// except that it names no top file.
type JobOptions struct {
	Rendering
	Decryption
	StateRuns

	// Tool is the executable that this process was started as.
	Tool string `salt:"__cli"`
	// Test asks for a dry run.
	Test       bool       `salt:"test"`
	FileClient string     `salt:"file_client"`
	Nodegroups *value.Map `salt:"nodegroups"`

	Saltenv              string `salt:"saltenv,orFalse"`
	LockSaltenv          bool   `salt:"lock_saltenv"`
	Pillarenv            string `salt:"pillarenv,orFalse"`
	PillarenvFromSaltenv bool   `salt:"pillarenv_from_saltenv"`
	PillarMergeLists     bool   `salt:"pillar_merge_lists"`
	PillarRaiseOnMissing bool   `salt:"pillar_raise_on_missing"`

	CmdSafe      DefaultOn `salt:"cmd_safe"`
	CmdBlacklist []string  `salt:"cmd_blacklist_glob"`
	CmdWhitelist []string  `salt:"cmd_whitelist_glob"`

	BackupMode         string `salt:"backup_mode,orFalse"`
	ObfuscateTemplates bool   `salt:"obfuscate_templates"`
}

// Rendering holds the options of the renderers.
type Rendering struct {
	Renderer          string   `salt:"renderer"`
	RendererWhitelist []string `salt:"renderer_whitelist"`
	RendererBlacklist []string `salt:"renderer_blacklist"`
	AllowUndefined    bool     `salt:"allow_undefined"`
	JinjaEnv          JinjaEnv `salt:"jinja_env"`
	JinjaSLSEnv       JinjaEnv `salt:"jinja_sls_env"`
	JinjaTrimBlocks   bool     `salt:"jinja_trim_blocks"`
	JinjaLstripBlocks bool     `salt:"jinja_lstrip_blocks"`
}

// JinjaEnv changes Jinja's syntax. An empty field keeps the usual one.
type JinjaEnv struct {
	BlockStart          string `salt:"block_start_string"`
	BlockEnd            string `salt:"block_end_string"`
	VariableStart       string `salt:"variable_start_string"`
	VariableEnd         string `salt:"variable_end_string"`
	CommentStart        string `salt:"comment_start_string"`
	CommentEnd          string `salt:"comment_end_string"`
	LineStatement       string `salt:"line_statement_prefix,orFalse"`
	LineComment         string `salt:"line_comment_prefix,orFalse"`
	Newline             string `salt:"newline_sequence"`
	TrimBlocks          bool   `salt:"trim_blocks"`
	LstripBlocks        bool   `salt:"lstrip_blocks"`
	KeepTrailingNewline bool   `salt:"keep_trailing_newline"`
}

// UnmarshalValue reads the mapping by the same rules as any other option.
func (e *JinjaEnv) UnmarshalValue(setting any) error {
	settings, err := mapping(setting)
	if err != nil {
		return err
	}
	return Decode(settings, e)
}

// StateRuns holds the options of top files and of the state engine.
type StateRuns struct {
	StateTop               string   `salt:"state_top"`
	StateTopSaltenv        string   `salt:"state_top_saltenv,orFalse"`
	TopFileMergingStrategy string   `salt:"top_file_merging_strategy"`
	DefaultTop             string   `salt:"default_top"`
	EnvOrder               []string `salt:"env_order"`
	MasterTopsFirst        bool     `salt:"master_tops_first"`

	// LocalState keeps the master's state options from replacing the minion's.
	LocalState             bool       `salt:"local_state"`
	AutoloadDynamicModules DefaultOn  `salt:"autoload_dynamic_modules"`
	StateAutoOrder         DefaultOn  `salt:"state_auto_order"`
	FailHard               bool       `salt:"failhard"`
	StateEvents            bool       `salt:"state_events"`
	StateData              string     `salt:"state_data"`
	DisabledRequisites     []string   `salt:"disabled_requisites"`
	GlobalStateConditions  *value.Map `salt:"global_state_conditions"`
	// StateQueue is True, False or the number of runs that may wait, as a state function's queue argument is.
	StateQueue any `salt:"state_queue"`
}
