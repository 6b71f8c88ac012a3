package queue

import (
	"context"
	"fmt"
	"net/url"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/saltsim/saltsim/implementation/internal/base/pyval"
	"github.com/saltsim/saltsim/implementation/value"
)

// postgres has a table for each queue, in the database that the options queue.pgjsonb.* name.
type postgres struct{ options *value.Map }

// query returns the first column, which is JSON. sql has %[1]s for the queue's table, which is made if need be.
func (p postgres) query(ctx context.Context, queue, sql string, params ...[]byte) ([]any, error) {
	setting := func(name, fallback string) string {
		if given := p.options.At("queue.pgjsonb." + name); given != nil {
			return pyval.Str(given)
		}
		return fallback
	}
	address := url.Values{
		"host": {setting("host", "localhost")}, "port": {setting("port", "5432")}, "user": {setting("user", "salt")},
		"dbname": {setting("dbname", "salt")}, "connect_timeout": {"10"}, "client_encoding": {"UTF8"},
	}
	settings, err := pgconn.ParseConfig("postgres://?" + strings.ReplaceAll(address.Encode(), "+", "%20"))
	if err != nil {
		return nil, fmt.Errorf("options queue.pgjsonb: %w", err)
	}
	settings.Password = setting("password", "salt")
	conn, err := pgconn.ConnectConfig(ctx, settings)
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	if queue != "" {
		table := `"` + strings.ToLower(queue) + `"` // CheckName has passed it; Salt's unquoted name is folded
		sql = fmt.Sprintf(sql, table)
		// If this fails, say because another has just made the table, the statement itself shows whether that matters.
		_ = conn.Exec(ctx, `CREATE TABLE IF NOT EXISTS `+table+` (id SERIAL PRIMARY KEY, data jsonb NOT NULL)`).Close()
	}
	result := conn.ExecParams(ctx, sql, params, nil, nil, nil).Read()
	items := make([]any, len(result.Rows))
	for i, row := range result.Rows {
		if items[i], err = value.ParseJSON(row[0]); err != nil {
			return nil, err
		}
	}
	return items, result.Err
}

func (p postgres) change(ctx context.Context, queue, sql string, items []any) error {
	list, err := pyval.JSON(items, pyval.JSONOptions{})
	if err == nil {
		_, err = p.query(ctx, queue, sql, []byte(list))
	}
	return err
}

func (p postgres) Queues(ctx context.Context) ([]any, error) {
	return p.query(ctx, "", `SELECT to_json(relname) FROM pg_class WHERE relkind = 'r' AND relname !~ '^(pg_|sql_)' ORDER BY relname`)
}

func (p postgres) Insert(ctx context.Context, queue string, items []any, _ bool) (any, error) {
	err := p.change(ctx, queue, `INSERT INTO %[1]s (data) SELECT jsonb_array_elements($1::jsonb)`, items)
	return err == nil, err
}

func (p postgres) Delete(ctx context.Context, queue string, items []any) error {
	return p.change(ctx, queue, `DELETE FROM %[1]s WHERE data IN (SELECT jsonb_array_elements($1::jsonb))`, items)
}

func (p postgres) Items(ctx context.Context, queue string) ([]any, error) {
	return p.query(ctx, queue, `SELECT data FROM %[1]s ORDER BY id`)
}

func (p postgres) Pop(ctx context.Context, queue string, count int) ([]any, error) {
	var limit []byte // NULL means none
	if count >= 0 {
		limit = strconv.AppendInt(nil, int64(count), 10)
	}
	return p.query(ctx, queue, `WITH taken AS (DELETE FROM %[1]s WHERE id IN (SELECT id FROM %[1]s ORDER BY id LIMIT $1 FOR UPDATE SKIP LOCKED)
		RETURNING id, data) SELECT data FROM taken ORDER BY id`, limit)
}
