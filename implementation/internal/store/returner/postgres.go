package returner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/internal/config"
	"github.com/saltsim/saltsim/implementation/value"
)

// Postgres is the name of the built-in returner, whose tables are those of Salt's.
const Postgres = "pgjsonb"

const (
	// statementTimeout is how long a server that has gone silent is waited for.
	statementTimeout = 30 * time.Second
	// slowTimeout is for the statements that go through whole tables.
	slowTimeout = 10 * time.Minute
)

// postgres has one connection, which it makes when it needs it.
type postgres struct {
	config *pgconn.Config
	master *config.Master

	mu   sync.Mutex
	conn *pgconn.PgConn
}

// postgresSettings reads returner.pgjsonb.NAME, or NAME under returner.pgjsonb. A return may choose others, by
// ret_config and ret_kwargs.
func postgresSettings(option func(name string) any, ret *value.Map) (*pgconn.Config, error) {
	prefixes := []string{"returner." + Postgres}
	if alternative := ret.At("ret_config"); pyval.Truthy(alternative) {
		prefixes = slices.Insert(prefixes, 0, pyval.Str(alternative)+"."+prefixes[0])
	}
	setting := func(name, fallback string) string {
		overrides, _ := ret.At("ret_kwargs").(*value.Map)
		choices := []any{overrides.At(name)}
		for _, prefix := range prefixes {
			nested, _ := option(prefix).(*value.Map)
			choices = append(choices, option(prefix+"."+name), nested.At(name))
		}
		if at := slices.IndexFunc(choices, func(choice any) bool { return choice != nil && choice != "" }); at >= 0 {
			return pyval.Str(choices[at])
		}
		return fallback
	}
	if setting("sslcrl", "") != "" {
		return nil, errors.New("option returner.pgjsonb.sslcrl: revocation lists are not available, and ignoring one is not safe")
	}
	words := []string{"client_encoding=UTF8"}
	for _, pair := range [][2]string{
		{"host", setting("host", "localhost")}, {"port", setting("port", "5432")}, {"dbname", setting("db", "salt")},
		{"user", setting("user", "salt")}, {"connect_timeout", setting("connect_timeout", "5")}, {"sslmode", setting("sslmode", "")},
		{"sslcert", setting("sslcert", "")}, {"sslkey", setting("sslkey", "")}, {"sslrootcert", setting("sslrootcert", "")},
	} {
		if pair[1] != "" {
			words = append(words, pair[0]+"='"+strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(pair[1])+"'")
		}
	}
	parsed, err := pgconn.ParseConfig(strings.Join(words, " "))
	if err != nil {
		return nil, fmt.Errorf("options returner.pgjsonb: %w", err)
	}
	parsed.Password = setting("pass", "salt") // kept out of the text, which errors quote
	return parsed, nil
}

// statement is SQL, in which only constants are ever joined, and its parameters as text.
type statement struct {
	sql    string
	params []string
}

// run runs statements as one transaction, and returns the rows of the last.
func (p *postgres) run(ctx context.Context, limit time.Duration, statements ...statement) (rows [][][]byte, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	if p.conn == nil {
		if p.conn, err = pgconn.ConnectConfig(ctx, p.config); err != nil {
			return nil, err
		}
	}
	var batch pgconn.Batch
	for _, s := range statements {
		params := make([][]byte, len(s.params))
		for i, param := range s.params {
			params[i] = []byte(param)
		}
		batch.ExecParams(s.sql, params, nil, nil, nil)
	}
	results, err := p.conn.ExecBatch(ctx, &batch).ReadAll()
	if err != nil {
		// After a failover this connection may lead to a server that only reads.
		if !isBadData(err) {
			p.disconnect()
		}
		return nil, err
	}
	if len(results) > 0 {
		rows = results[len(results)-1].Rows
	}
	return rows, nil
}

// isBadData reports whether the server refused a value, and would take another.
func isBadData(err error) bool {
	refusal, ok := errors.AsType[*pgconn.PgError](err)
	return ok && slices.ContainsFunc([]string{"22", "23", "54"}, func(class string) bool { return strings.HasPrefix(refusal.Code, class) })
}

func (p *postgres) disconnect() {
	if p.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		_ = p.conn.Close(ctx) // the socket closes either way
		p.conn = nil
	}
}

func (p *postgres) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.disconnect()
}

// readPairs runs a query for a name and a JSON object.
func (p *postgres) readPairs(ctx context.Context, limit time.Duration, query statement) (*value.Map, error) {
	rows, err := p.run(ctx, limit, query)
	found := value.NewMap()
	for _, row := range rows {
		parsed, err := value.ParseJSON(row[1])
		if err != nil {
			return nil, err
		}
		if fields, isMap := parsed.(*value.Map); isMap && !found.Has(string(row[0])) {
			found.Set(string(row[0]), fields)
		}
	}
	return found, err
}

func (p *postgres) Load(ctx context.Context, jid string) (*value.Map, error) {
	found, err := p.readPairs(ctx, statementTimeout, statement{`SELECT jid, load FROM jids WHERE jid = $1`, []string{jid}})
	load, _ := found.At(jid).(*value.Map)
	return load, err
}

func (p *postgres) Returns(ctx context.Context, jid string) (*value.Map, error) {
	return p.readPairs(ctx, slowTimeout, statement{`SELECT id, full_ret FROM salt_returns WHERE jid = $1 ORDER BY alter_time`, []string{jid}})
}

func (p *postgres) Jobs(ctx context.Context, describe func(string, *value.Map) *value.Map) (*value.Map, error) {
	loads, err := p.readPairs(ctx, slowTimeout, statement{sql: `SELECT jid, load - 'return' FROM jids`})
	jobs := value.NewMap()
	for jid, load := range loads.All() {
		jobs.Set(jid, describe(jid.(string), load.(*value.Map)))
	}
	return jobs, err
}

// Expire keeps a job for as long as it has a recent return, or none yet.
func (p *postgres) Expire(ctx context.Context) error {
	if p.master.KeepJobs <= 0 {
		return nil
	}
	const cutoff = `now() - make_interval(secs => $1)`
	age := []string{strconv.FormatFloat(p.master.KeepJobs.Seconds(), 'f', -1, 64)}
	var statements []statement
	for _, table := range []struct{ name, old string }{
		{"jids", `(SELECT max(alter_time) FROM salt_returns WHERE salt_returns.jid = jids.jid) < ` + cutoff},
		{"salt_returns", `alter_time < ` + cutoff},
		{"salt_events", `alter_time < ` + cutoff},
	} {
		remove := `DELETE FROM ` + table.name + ` WHERE ` + table.old
		if p.master.ArchiveJobs {
			statements = append(statements, statement{sql: `CREATE TABLE IF NOT EXISTS ` + table.name + `_archive (LIKE ` + table.name + `)`})
			remove = `WITH old AS (` + remove + ` RETURNING *) INSERT INTO ` + table.name + `_archive SELECT * FROM old`
		}
		statements = append(statements, statement{remove, age})
	}
	_, err := p.run(ctx, slowTimeout, statements...)
	return err
}
