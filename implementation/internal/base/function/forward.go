package function

import (
	"reflect"

	"github.com/saltsim/saltsim/implementation/value"
)

// KeywordsOf turns an argument struct back into keywords, for handing on to another function. It leaves out the
// optional ones that have their defaults, which a site's own function may not know.
func KeywordsOf[A any](bound A) Args {
	args := Args{Keywords: value.NewMap()}
	for _, p := range inspect(reflect.TypeFor[A]()).Params {
		field := reflect.ValueOf(bound).FieldByIndex(p.field)
		standard := reflect.New(field.Type()).Elem()
		isDefault := p.fill(standard, Optional[any]{}) == nil && reflect.DeepEqual(field.Interface(), standard.Interface())
		if p.Required || !isDefault {
			args.Keywords.Set(p.Name, value.From(field.Interface()))
		}
	}
	return args
}

// After returns the arguments with the given ones by position. Go values are converted with value.From.
func (a Args) After(positional ...any) Args {
	return Args{Positional: append(Positional(positional...).Positional, a.Positional...), Keywords: a.Keywords}
}
