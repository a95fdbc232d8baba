//go:build linux

package argv_test

import (
	"encoding/hex"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"pentect/test/harness"
)

func TestPostgres(t *testing.T) {
	b := newBench(t)
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	initdb := harness.Need(t, append(found, "initdb")[0])
	s := b.newServer()
	b.Capture(s.command("", initdb, "--no-sync", "-D", "data", "-U", "app", "-A", "scram-sha-256", "--pwfile", s.file("pw", b.password))).OK(t)
	s.start(`pg_isready -h 127.0.0.1 -p $PORT`, syscall.SIGQUIT,
		filepath.Join(filepath.Dir(initdb), "postgres"), "-D", "data", "-F", "-k", s.dir, "-h", "127.0.0.1", "-p", s.port)
	handle := b.Set("DATABASE_URL", "postgres://"+url.UserPassword("app", b.password).String()+"@127.0.0.1:"+s.port+"/postgres?application_name=probe")

	harness.Equal(t, b.run("exec", "--", "psql", "-XAt", handle, "-c", "show application_name"), "probe\n")
	harness.Equal(t, b.script(`psql -XAt -U other "postgresql://app:$PENTECT_PW@127.0.0.1:$PORT/postgres" <<<'select 1'`), "1\n")
	harness.Contains(t, b.script(`timeout 60 pg_dump --dbname="$PENTECT_DATABASE_URL"`), "database dump complete")
	harness.Contains(t, b.Run("exec", `psql "host=127.0.0.1 port=$PORT user=app password=$PENTECT_TOKEN"`).Stderr, "authentication failed")

	b.Env = append(b.Env, "PGHOST=127.0.0.1", "PGPORT="+s.port, "PGUSER=app", "PGDATABASE=postgres", "PGPASSWORD="+b.password)
	b.same(
		`psql -X -c "drop role if exists ro; create role ro password '$PENTECT_TOKEN'" -c 'select 2'`,
		`echo 7 | psql -XAt -v x=1 -c "create temp table t (n int); select ':x \$pentect\$', '$PENTECT_TOKEN', (array[1,2])[1:2]" -c 'copy t from stdin' -c 'table t'`,
		`psql -Xqc "create table once (key text default '$PENTECT_TOKEN'); select 1/0" || psql -XAtc "select to_regclass('once') is null"`,
		`psql -XAt -v key="$PENTECT_PW" <<<"select :'key'"`,
		`createdb --maintenance-db="user=app password=$PENTECT_TOKEN" other || echo refused`,
		`echo 7 | psql -XAt -c "create temp table t (n int); set app.key = '$PENTECT_TOKEN'" -c 'copy t from stdin' -c 'table t'`,
		`echo 7 | psql -XAt -c 'create temp table t (n text)' -c "\copy t from pstdin where n <> '$PENTECT_TOKEN'" -c 'table t'`,
	)
	for _, command := range []string{`set app.key = '$PENTECT_TOKEN'; COPY t FROM STDIN`, `\copy t from stdin where n <> '$PENTECT_TOKEN'`} {
		b.Run("exec", `echo 7 | psql -c "`+command+`"`).Refused(t, "a -c of its own")
	}
}

func TestMariaDB(t *testing.T) {
	b := newBench(t)
	s := b.newServer()
	options := []string{"--no-defaults", "--datadir=" + s.dir + "/data", "--innodb-log-file-size=4M", "--innodb-flush-method=nosync"}
	b.Capture(s.command("", harness.Need(t, "mariadb-install-db"), append(options, "--skip-test-db")...)).OK(t)
	grant := s.file("init.sql", "SET @q = CONCAT('CREATE USER app@localhost IDENTIFIED BY ', QUOTE(CONVERT(x'"+hex.EncodeToString([]byte(b.password))+"' USING utf8)));\nEXECUTE IMMEDIATE @q;\n")
	s.start(`mariadb-admin --no-defaults -h 127.0.0.1 -P $PORT ping`, syscall.SIGKILL, harness.Need(t, "mariadbd"),
		append(options, "--bind-address=127.0.0.1", "--port="+s.port, "--socket="+s.dir+"/socket", "--init-file="+grant)...)

	// The user's own file still counts, but the command line's password beats the one in it.
	b.Write(filepath.Join(b.Root, "user", ".my.cnf"), "[client]\nuser=app\npassword=wrong\nhost=127.0.0.1\nport="+s.port+"\n")
	harness.Equal(t, b.script(`mysql -N -p"$PENTECT_PW" -e 'select current_user()'`), "app@localhost\n")
	harness.Equal(t, b.script(`echo 'select 2' | mariadb --no-defaults -N -h 127.0.0.1 -P $PORT -u app --password="$PENTECT_PW"`), "2\n")
	b.same(
		`mysql --batch -p"$PENTECT_PW" -e "select '$PENTECT_TOKEN' as a; select 2"`,
		`mysql -pwrong --skip-column-names --password="$PENTECT_PW" <<<'select 3'`,
		`mysqldump --single-transaction -p"$PENTECT_PW" --skip-dump-date --no-tablespaces --no-data information_schema engines`,
	)
	harness.Contains(t, b.Run("exec", `mysql -p"$PENTECT_TOKEN" -e 'select 1'`).Stderr, "Access denied")
}

func TestRedis(t *testing.T) {
	b := newBench(t)
	s := b.newServer()
	config := s.file("redis.conf", "bind 127.0.0.1\nport "+s.port+"\nrequirepass "+strconv.Quote(b.password)+"\nuser app on >"+b.token+" +@all\n")
	s.start(`redis-cli -p $PORT ping`, syscall.SIGKILL, harness.Need(t, "redis-server"), config)
	handle := strings.TrimSpace(b.Feed(b.password, "set", "PW").OK(t))

	harness.Equal(t, b.run("exec", "--", "redis-cli", "-p", s.port, "-a", handle, "ping"), "PONG\n")
	harness.Equal(t, b.script(`redis-cli -u "redis://app:$PENTECT_TOKEN@127.0.0.1:$PORT" acl whoami`), "app\n")
	b.same(
		`redis-cli --cluster check 127.0.0.1:$PORT -a "$PENTECT_PW" --no-auth-warning || true`,
		`redis-cli -p $PORT -a wrong -a "$PENTECT_PW" set key "$PENTECT_TOKEN"$'\n'; redis-cli -p $PORT --pass "$PENTECT_PW" get key`,
	)
	harness.Contains(t, b.Run("exec", `redis-cli -p $PORT -a "$PENTECT_TOKEN" ping`).Stderr, "WRONGPASS")
}
