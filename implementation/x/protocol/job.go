package protocol

import (
	"fmt"
	"sync"

	"github.com/saltsim/saltsim/implementation/internal/proto/target"
	"github.com/saltsim/saltsim/implementation/internal/proto/wire"
	"github.com/saltsim/saltsim/implementation/value"
)

// Job is a decrypted publication. Clients with one Shared get the same Job, so they must not modify it.
type Job struct {
	wire.Job
	// Load has every field, including those that only a syndic or a newer Salt uses.
	Load *value.Map

	matcher func() (*target.Matcher, error)
}

// ParseJob reads a publication's load.
func ParseJob(load *value.Map) (*Job, error) {
	for _, field := range []string{"fun", "arg", "tgt", "jid"} {
		if !load.Has(field) {
			return nil, fmt.Errorf("a job lacks its %s", field)
		}
	}
	job := &Job{Load: load}
	if err := value.Decode(load, &job.Job); err != nil {
		return nil, fmt.Errorf("malformed job: %w", err)
	}
	job.matcher = sync.OnceValues(func() (*target.Matcher, error) {
		return target.Compile(job.Tgt, job.TgtType, target.Options{Delimiter: job.Delimiter})
	})
	return job, nil
}

// Function is the name of the function to run, or "" for a compound command.
func (j *Job) Function() string {
	name, _ := j.Fun.(string)
	return name
}

// Matches reports whether the job targets a minion. grains and pillar may be nil.
func (j *Job) Matches(id string, grains, pillar *value.Map) bool {
	matcher, err := j.matcher()
	return err == nil && matcher.Match(id, grains, pillar)
}

// TargetError says why the job's target cannot be read, and so matches nobody.
func (j *Job) TargetError() error {
	_, err := j.matcher()
	return err
}

// Result is the job's return with the given value, successful if retcode is 0.
func (j *Job) Result(result any, retcode int) Return {
	return Return{
		JID: j.JID, Fun: j.Fun, FunArgs: j.Arg, User: j.User, Metadata: j.Metadata, MasterID: j.MasterID,
		Return: result, Retcode: int64(retcode), Success: retcode == 0,
	}
}
