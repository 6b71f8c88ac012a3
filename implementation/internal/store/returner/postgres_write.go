package returner

import (
	"context"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// Each statement takes its records as one JSON list of objects with these fields.
const incoming = ` FROM jsonb_to_recordset($1::jsonb) AS r(n int, name text, at bigint, data jsonb, fun text, success text, unpublished bool)`

const (
	moment = `timestamptz 'epoch' + r.at * interval '1 microsecond'`
	// oneWriter makes masters take turns, so that what one finds missing is not being written by another, or by a
	// connection of its own that it has given up on. The number is arbitrary.
	oneWriter = `SELECT pg_advisory_xact_lock(1935764596, $1)`

	insertJobs            = `INSERT INTO jids (jid, load) SELECT DISTINCT ON (r.name) r.name, r.data` + incoming
	insertPublishedJobs   = insertJobs + ` ORDER BY r.name, r.n DESC ON CONFLICT (jid) DO UPDATE SET load = excluded.load`
	insertUnpublishedJobs = insertJobs + ` WHERE r.unpublished ON CONFLICT (jid) DO NOTHING`
	// As in the local cache, a minion's first return counts.
	onlyNewReturns = ` WHERE NOT EXISTS (SELECT FROM salt_returns s WHERE s.jid = r.name AND s.id = r.data->>'id') ORDER BY r.name, r.data->>'id', r.n`
)

// fitting cuts a text to the length of its column. The JSON beside it has all of it.
func fitting(text, table, column string) string {
	return `left(` + text + `, (SELECT coalesce(nullif(atttypmod, -1) - 4, 1000000) FROM pg_attribute WHERE attrelid = '` +
		table + `'::regclass AND attname = '` + column + `'))`
}

func insertReturns() string {
	return `INSERT INTO salt_returns (fun, jid, return, id, success, full_ret, alter_time) SELECT DISTINCT ON (r.name, r.data->>'id') ` +
		fitting("r.fun", "salt_returns", "fun") + `, r.name, coalesce(r.data->'return', 'null'), r.data->>'id', r.success, r.data, ` + moment + incoming
}

func insertEvents(onlyNew bool) string {
	tag := fitting("r.name", "salt_events", "tag")
	sql := `INSERT INTO salt_events (tag, data, master_id, alter_time) SELECT ` + tag + `, r.data, $2::text, ` + moment + incoming
	if onlyNew {
		sql += ` WHERE NOT EXISTS (SELECT FROM salt_events s WHERE s.tag = ` + tag + ` AND s.alter_time = ` + moment +
			` AND s.master_id = $2::text AND s.data = r.data)`
	}
	return sql + ` ORDER BY r.n`
}

func (p *postgres) Write(ctx context.Context, records []Record, again bool) ([]error, error) {
	err := p.insert(ctx, records, again)
	if !isBadData(err) {
		return nil, err
	}
	failures := make([]error, len(records))
	for i := range records {
		if failures[i] = p.insert(ctx, records[i:i+1], again); failures[i] != nil && !isBadData(failures[i]) {
			return nil, failures[i]
		}
	}
	return failures, nil
}

func (p *postgres) insert(ctx context.Context, records []Record, again bool) error {
	rows := rowsOf(records)
	limit := statementTimeout + time.Duration(len(rows)>>20)*time.Second
	switch records[0].Kind {
	case Job:
		_, err := p.run(ctx, limit, statement{insertPublishedJobs, []string{rows}})
		return err
	case Return:
		statements := []statement{{oneWriter, []string{"1"}}, {insertReturns() + onlyNewReturns, []string{rows}}}
		if slices.ContainsFunc(records, func(record Record) bool { return record.Unpublished }) {
			statements = append(statements, statement{insertUnpublishedJobs, []string{rows}})
		}
		_, err := p.run(ctx, limit, statements...)
		return err
	}
	params := []string{rows, p.master.ID}
	_, err := p.run(ctx, limit, statement{oneWriter, []string{"2"}}, statement{insertEvents(again), params})
	const insufficientPrivilege = "42501"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && again && refusal.Code == insufficientPrivilege {
		_, err = p.run(ctx, limit, statement{insertEvents(false), params}) // an account that may only insert
	}
	return err
}

// SendToPostgres is the returner pgjsonb on a minion. As in Salt it tries once, and needs no right but to insert.
// option looks a name up in the minion's options, grains and pillar.
func SendToPostgres(ctx context.Context, option func(name string) any, ret *value.Map) error {
	settings, err := postgresSettings(option, ret)
	if err != nil {
		return err
	}
	ret = ret.Clone()
	ret.Delete("ret_kwargs") // it may hold the password
	record, err := newRecord(Return, pyval.Str(ret.At("jid")), ret)
	if err != nil {
		return err
	}
	p := &postgres{config: settings}
	defer p.Close()
	_, err = p.run(ctx, statementTimeout, statement{insertReturns(), []string{rowsOf([]Record{record})}})
	return err
}

func rowsOf(records []Record) string {
	rows := make([]any, len(records))
	for i, record := range records {
		data := record.data()
		row := value.NewMap("n", i, "name", record.Name, "at", record.At, "data", data, "unpublished", record.Unpublished)
		if record.Kind == Return {
			var names []string
			for _, name := range pyval.AsList(data.At("fun")) {
				names = append(names, pyval.Str(name))
			}
			row.Set("fun", strings.Join(names, ","))
			row.Set("success", strconv.FormatBool(succeeded(data.At("success"))))
		}
		rows[i] = storable(row)
	}
	text, _ := pyval.JSON(rows, pyval.JSONOptions{Lenient: true}) // a lenient style writes anything
	return text
}

// succeeded reads the success of a return, which has one for each function of a compound command.
func succeeded(success any) bool {
	parts, compound := success.([]any)
	if byName, ok := success.(*value.Map); ok {
		for _, part := range byName.All() {
			parts, compound = append(parts, part), true
		}
	}
	if compound {
		return !slices.ContainsFunc(parts, func(part any) bool { return !pyval.Truthy(part) })
	}
	return pyval.Truthy(success)
}

// storable replaces what jsonb cannot hold: NUL and bytes that are no text become U+FFFD, and NaN and the infinities text.
func storable(v any) any {
	switch v := v.(type) {
	case string:
		return strings.ReplaceAll(strings.ToValidUTF8(v, "\ufffd"), "\x00", "\ufffd")
	case []byte:
		return storable(string(v))
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return pyval.FormatFloat(v)
		}
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = storable(item)
		}
		return items
	case *value.Map:
		entries := value.NewMap()
		for key, item := range v.All() {
			entries.Set(storable(key), storable(item))
		}
		return entries
	}
	return v
}
