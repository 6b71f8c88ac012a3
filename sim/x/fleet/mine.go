package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/saltsim/saltsim/implementation/value"
	"github.com/saltsim/saltsim/implementation/x/protocol"
)

// ErrNoMine is the error of writing to the mine under NoMine.
var ErrNoMine = errors.New("these virtual minions write no mine data unless they are asked to")

// updateMine sends the functions that the profile and the pillar name. Like Salt's, it returns nil if there are none.
func (p *process) updateMine(ctx context.Context) (any, error) {
	if p.fleet.config.NoMine {
		return nil, ErrNoMine
	}
	data := p.mineData(ctx)
	if data.Len() == 0 {
		return nil, nil
	}
	return true, p.writeMine(ctx, data)
}

func (p *process) mineData(ctx context.Context) *value.Map {
	definitions := section(p.fleet.options.MineFunctions, p.pillar(), "mine_functions")
	for _, name := range p.fleet.config.Profile.Mine {
		definitions.Set(name, definitions.At(name))
	}
	data := value.NewMap()
	for name, definition := range definitions.All() {
		if result, ok := p.mineValue(ctx, fmt.Sprint(name), definition); ok {
			data.Set(name, result)
		}
	}
	return data
}

// mineValue computes an entry of mine_functions: a mapping of keywords, or a list of arguments and such mappings.
func (p *process) mineValue(ctx context.Context, function string, definition any) (any, bool) {
	items, isList := definition.([]any)
	if !isList && definition != nil {
		items = []any{definition}
	}
	var args []any
	access := value.NewMap()
	for _, item := range items {
		keywords, ok := item.(*value.Map)
		if !ok {
			args = append(args, item)
		}
		for key, setting := range keywords.All() {
			switch key {
			case "mine_function":
				function = fmt.Sprint(setting)
			case "allow_tgt", "allow_tgt_type":
				access.Set(key, setting)
			}
		}
	}
	if strings.HasPrefix(function, "mine.") {
		return nil, false
	}
	done := p.call(ctx, nil, function, args)
	if access.At("allow_tgt") == nil {
		return done.result, done.retcode == 0
	}
	// The value may come from the deployment's pillar, so the limit on who reads it must hold.
	access.Set("__data__", done.result)
	access.Set("__saltmine_acl__", 1)
	return access, done.retcode == 0
}

func (p *process) sendToMine(ctx context.Context, args arguments) error {
	name, ok := args.at(0, "name").(string)
	if !ok {
		return errors.New("mine.send needs the name of a function")
	}
	definition := append([]any{args.keywords}, args.positional[min(1, len(args.positional)):]...)
	result, ok := p.mineValue(ctx, name, definition)
	if !ok {
		return fmt.Errorf("mine.send: %s failed, or is not simulated", name)
	}
	return p.writeMine(ctx, value.NewMap(name, result))
}

func (p *process) writeMine(ctx context.Context, data *value.Map) error {
	if p.fleet.config.NoMine {
		return ErrNoMine
	}
	channel := p.link.Open()
	defer channel.Close()
	_, err := channel.Send(ctx, "_mine", value.NewMap("data", data, "clear", false), p.returnPatience())
	return err
}

func (p *process) readMine(ctx context.Context, args arguments) (any, error) {
	target, function := args.at(0, "tgt"), args.at(1, "fun")
	if target == nil || function == nil {
		return nil, errors.New("mine.get needs a target and the name of a function")
	}
	kind, _ := args.at(2, "tgt_type").(string)
	channel := p.link.Open()
	defer channel.Close()
	return p.ask(ctx, channel, "_mine_get", value.NewMap("tgt", target, "fun", function, "tgt_type", cmp.Or(kind, "glob")))
}

// ask makes a request to which the empty text, a master's sign of an exception, is no answer.
func (p *process) ask(ctx context.Context, channel *protocol.Channel, cmd string, fields *value.Map) (any, error) {
	answer, err := channel.Send(ctx, cmd, fields, p.requestPatience())
	if err == nil && answer == "" {
		return nil, fmt.Errorf("%s: the master failed to handle it; its log says why", cmd)
	}
	return answer, err
}
