package record

// Load is what a workload did.
type Load struct {
	Step string `json:"step"`
}
