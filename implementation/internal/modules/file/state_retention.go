package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/saltsim/saltsim/implementation/internal/base/function"
	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/sls/state"
	"github.com/saltsim/saltsim/implementation/value"
)

type retainArgs struct {
	target
	Retain *value.Map `arg:"retain,required"`
	Format string     `arg:"strptime_format"`
	Zone   string     `arg:"timezone"`
}

type dated struct {
	name string
	when time.Time
}

// periods give the start of the period that a time is in.
var periods = [...][2]string{
	{"first_of_year", "2006"}, {"first_of_month", "2006-01"}, {"first_of_week", ""}, {"first_of_day", time.DateOnly},
	{"first_of_hour", "2006-01-02 15"}, {"most_recent", ""},
}

// dates returns the directory's entries, newest first, and those whose names hold no date.
func (a retainArgs) dates(dir string) (files []dated, ignored []string, err error) {
	zone, err := time.LoadLocation(cmp.Or(a.Zone, "Local"))
	entries, unread := os.ReadDir(dir)
	if err = cmp.Or(err, unread); err != nil {
		return nil, nil, err
	}
	pattern := regexp.QuoteMeta(a.Format)
	for code, digits := range map[string]string{"Y": "4", "m": "1,2", "d": "1,2", "H": "1,2", "M": "1,2", "S": "1,2"} {
		pattern = strings.Replace(pattern, "%"+code, `(?P<`+code+`>\d{`+digits+`})`, 1)
	}
	named, err := regexp.Compile("^" + pattern + "$")
	if err != nil || strings.Contains(pattern, "%") {
		return nil, nil, errors.New("strptime_format may use each of %Y, %m, %d, %H, %M and %S once")
	}
	for _, entry := range entries {
		match := named.FindStringSubmatch(entry.Name())
		part := func(code string, absent int) int {
			if at := named.SubexpIndex(code); at >= 0 {
				absent, _ = strconv.Atoi(match[at])
			}
			return absent
		}
		if info, err := entry.Info(); a.Format == "" && err == nil {
			files = append(files, dated{entry.Name(), info.ModTime().In(zone)})
		} else if match != nil {
			files = append(files, dated{entry.Name(), time.Date(part("Y", 1900), time.Month(part("m", 1)), part("d", 1), part("H", 0), part("M", 0), part("S", 0), 0, zone)})
		} else {
			ignored = append(ignored, entry.Name())
		}
	}
	slices.SortStableFunc(files, func(a, b dated) int { return b.when.Compare(a.when) })
	return files, ignored, nil
}

// kept marks the first file of each of the latest periods.
func (a retainArgs) kept(files []dated) (map[string]bool, error) {
	keep := map[string]bool{}
	for rule, given := range a.Retain.All() {
		at := slices.IndexFunc(periods[:], func(period [2]string) bool { return period[0] == rule })
		count := len(files)
		if at < 0 || given != "all" && function.Convert(given, &count) != nil {
			return nil, fmt.Errorf("%s: %s is not a rule such as first_of_day: 7", pyval.Str(rule), pyval.Str(given))
		}
		period := func(file dated) string {
			switch rule {
			case "first_of_week":
				return fmt.Sprint(file.when.ISOWeek())
			case "most_recent":
				return file.name
			}
			return file.when.Format(periods[at][1])
		}
		for i, file := range files {
			if count > 0 && (i == len(files)-1 || period(files[i+1]) != period(file)) {
				keep[file.name], count = true, count-1
			}
		}
	}
	return keep, nil
}

func retain(ctx context.Context, call *state.Call, a retainArgs) (state.Result, error) {
	dir, err := a.absolute()
	if err != nil || a.Retain.Len() == 0 {
		return state.Failed("retain must have a rule"), err
	}
	files, ignored, err := a.dates(dir)
	keep, invalid := a.kept(files)
	if err = cmp.Or(err, invalid); err != nil {
		return state.Result{}, err
	}
	var retained, deleted []string
	for _, file := range files {
		if keep[file.name] {
			retained = append(retained, file.name)
		} else {
			deleted = append(deleted, file.name)
		}
	}
	descending := func(names []string) []string {
		return slices.SortedFunc(slices.Values(names), func(a, b string) int { return strings.Compare(b, a) })
	}
	result := state.Done("%d backups were removed from %s.\n", len(deleted), dir)
	if call.Test {
		result = state.Done("%d backups would have been removed from %s.\n", len(deleted), dir)
	}
	if deleted == nil {
		return result, nil
	}
	for _, name := range deleted {
		if call.Test {
			result.Outcome = state.WouldChange
		} else if err := removePath(ctx, call, filepath.Join(dir, name)); err != nil {
			return state.Result{}, err
		}
	}
	return result.With("retained", descending(retained)).With("deleted", descending(deleted)).With("ignored", descending(ignored)), nil
}
