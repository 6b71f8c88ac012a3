package agent

type loadState struct{}
