// Package state compiles SLS files into an ordered list of states and runs them.
//
// The work has three stages. A [Tree] reads top files and SLS files into high data, the
// mapping that state.show_sls prints. [High.Compile] applies extend, exclude and the
// reverse requisites, and expands the result into [Chunk] values, Salt's low data. An
// [Engine] runs the chunks, honouring requisites and guards.
//
// The package knows no state function and no file server: callers supply both, which is
// how the minion's highstate and the master's orchestration share it.
package state
