// Package syntax parses the Jinja template language, with the do and loop-control extensions and Salt's tags.
package syntax

// Tree is a parsed template. Nothing changes it after Parse, so renders can share it.
type Tree struct {
	Body   []Stmt
	Blocks map[string]*Block
	// Filters and Tests are those used outside any condition, which must exist for the template to compile.
	Filters, Tests []*Apply
}

// Line is where a node starts, counted from 1.
type Line int

// Position returns the line.
func (l Line) Position() int { return int(l) }

// Expr is an expression node.
type Expr interface{ Position() int }

// Stmt is a statement node.
type Stmt interface{ Position() int }

// The expressions.
type (
	// Const is a literal: nil, bool, int64, *big.Int, float64 or string.
	Const struct {
		Line
		Value any
	}
	// Name is a variable.
	Name struct {
		Line
		Name string
	}
	// List is [a, b].
	List struct {
		Line
		Items []Expr
	}
	// Tuple is (a, b).
	Tuple struct {
		Line
		Items []Expr
	}
	// Dict is {k: v}.
	Dict struct {
		Line
		Keys, Values []Expr
	}
	// Attr is object.name.
	Attr struct {
		Line
		Object Expr
		Name   string
	}
	// Item is object[key].
	Item struct {
		Line
		Object, Key Expr
	}
	// Slice is object[start:stop:step]; each bound may be nil.
	Slice struct {
		Line
		Object, Start, Stop, Step Expr
	}
	// Call is callee(arguments).
	Call struct {
		Line
		Callee Expr
		Arguments
	}
	// Apply is subject|name(arguments), or with IsTest, subject is name(arguments).
	// A nil Subject stands for the text of the enclosing filter or set block.
	Apply struct {
		Line
		Subject Expr
		Name    string
		IsTest  bool
		Arguments
	}
	// Unary is "not", "-" or "+" and an operand.
	Unary struct {
		Line
		Op      string
		Operand Expr
	}
	// Binary is arithmetic, "~", "and" or "or".
	Binary struct {
		Line
		Op          string
		Left, Right Expr
	}
	// Compare is a chain such as a < b <= c, with one more operand than operators.
	Compare struct {
		Line
		Ops      []string
		Operands []Expr
	}
	// Choice is a if test else b; Else may be nil.
	Choice struct {
		Line
		Test, Then, Else Expr
	}
)

// Arguments are those of a call, filter or test.
type Arguments struct {
	Positional       []Expr
	Names            []string
	Keywords         []Expr
	Star, DoubleStar Expr
}

// The statements. A Target is a *Name, a *Tuple of targets, or in Set an *Attr of a namespace.
type (
	// Text is output as it stands.
	Text struct {
		Line
		Text string
	}
	// Print is {{ value }}.
	Print struct {
		Line
		Value Expr
	}
	// Do evaluates Value for its effect.
	Do struct {
		Line
		Value Expr
	}
	// If holds an elif as the only statement of Else.
	If struct {
		Line
		Test       Expr
		Then, Else []Stmt
	}
	// For is a loop; Filter may be nil.
	For struct {
		Line
		Target, Items, Filter Expr
		Recursive             bool
		Body, Else            []Stmt
	}
	// Jump is break or continue.
	Jump struct {
		Line
		Break bool
	}
	// Set assigns a value.
	Set struct {
		Line
		Target, Value Expr
	}
	// Capture renders Body and passes it through Filter, if any. It assigns the result to Target (a set or
	// load block), or prints it when Target is nil (a filter block).
	Capture struct {
		Line
		Target, Filter Expr
		Body           []Stmt
	}
	// With opens a scope.
	With struct {
		Line
		Targets, Values []Expr
		Body            []Stmt
	}
	// Autoescape turns HTML escaping on or off for Body.
	Autoescape struct {
		Line
		Enabled Expr
		Body    []Stmt
	}
	// Macro defines a macro. Defaults belong to the last parameters.
	Macro struct {
		Line
		Name     string
		Params   []string
		Defaults []Expr
		Body     []Stmt
		// A macro accepts extra arguments only if its body mentions the variable that receives them.
		UsesVarargs, UsesKwargs, UsesCaller bool
	}
	// CallBlock calls a macro with its own body as caller.
	CallBlock struct {
		Line
		Call   *Call
		Caller *Macro
	}
	// Block is a part that a child template may replace.
	Block struct {
		Line
		Name             string
		Scoped, Required bool
		Body             []Stmt
	}
	// Extends names the parent template.
	Extends struct {
		Line
		Template Expr
	}
	// Include prints another template.
	Include struct {
		Line
		Template                   Expr
		WithContext, IgnoreMissing bool
	}
	// Import binds a whole template to Target, or else its variables Names to Aliases.
	// Filter, if set, converts the template first (import_yaml and its kin).
	Import struct {
		Line
		Template       Expr
		WithContext    bool
		Target, Filter string
		Names, Aliases []string
	}
)
