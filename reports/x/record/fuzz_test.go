package record_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/saltsim/saltsim/reports/x/record"
)

// FuzzRecord checks that what is read can be written, then reads the same, and loses only its last entry to a crash.
func FuzzRecord(f *testing.F) {
	for _, entries := range []string{
		`{"start":{"node":"master"}}{"sample":{"node":"master","purpose":"baseline","processes":[{"pid":1}]}}{"fault":{"step":"a","end":true}}`,
		`{"at":5,"event":{"tag":"a","data":{"b":[1.5]}}}{"ack":{}}{"load":{"interval":{}}}{"step":{"name":"a"}}{"exit":{"code":1}}{"end":`,
	} {
		f.Add([]byte(strings.ReplaceAll(`{"format":1}`+entries, "}{", "}\n{")), uint16(1))
	}
	f.Fuzz(func(t *testing.T, text []byte, lost uint16) {
		read, err := record.Read(bytes.NewReader(text))
		if err != nil {
			return
		}
		written := write(t, read)
		again, err := record.Read(bytes.NewReader(written))
		if err != nil || !bytes.Equal(write(t, again), written) {
			t.Fatalf("%s does not read back the same: %v", written, err)
		}
		if read.Entries.End() == 0 {
			return
		}
		lastLine := len(written) - 1 - bytes.LastIndexByte(written[:len(written)-1], '\n')
		cut, err := record.Read(bytes.NewReader(written[:len(written)-2-int(lost)%(lastLine-1)]))
		if err != nil || cut.Entries.End() != read.Entries.End()-1 {
			t.Fatalf("a cut in the last line of %s cost more than that line: %v", written, err)
		}
	})
}

func write(t *testing.T, r *record.Record) []byte {
	var out bytes.Buffer
	if err := r.Save(&out); err != nil {
		t.Fatalf("cannot write what was read: %v", err)
	}
	return out.Bytes()
}
