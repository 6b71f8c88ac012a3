package result

// Load holds the figures of a load run.
type Load struct{}
