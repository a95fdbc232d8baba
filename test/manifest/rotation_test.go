//go:build unix

package manifest_test

import (
	"strings"
	"testing"

	"pentect/test/harness"
)

func TestAConnectionStringFollowsItsPassword(t *testing.T) {
	s, old, rotated := repository(t), harness.Token(), harness.Token()
	templates := map[string]string{
		"LIBPQ":   "host=db password=${DB_PASSWORD}",
		"QUOTED":  "host=${DB_HOST} port=5432 user=app password='${DB_PASSWORD}' dbname=shop sslmode=disable",
		"GO_DSN":  "root:${DB_PASSWORD}@tcp(${DB_HOST}:3306)/shop?parseTime=true&charset=utf8mb4",
		"ADO":     "Server=db,1433;Database=shop;User Id=sa;Password=${DB_PASSWORD};TrustServerCertificate=True;",
		"PDO":     "pgsql:host=db;dbname=shop;password=${DB_PASSWORD}",
		"JDBC":    "jdbc:postgresql://db:5432/shop?user=app&password=${DB_PASSWORD}",
		"MSSQL":   "jdbc:sqlserver://db:1433;user=sa;password=${DB_PASSWORD}",
		"CACHE":   "cache:6379,password=${DB_PASSWORD},ssl=false",
		"AUTH":    "Bearer ${DB_PASSWORD}",
		"DEFAULT": "${DB_PASSWORD:-postgres}",
	}
	text := "DB_HOST=db\nDB_PASSWORD=" + old + "\n"
	for key, template := range templates {
		text += key + `="` + template + "\"\n"
	}
	s.Write(".env", text)
	harness.Lacks(t, s.OK("init", "--yes", "--remove-plaintext"), "as it expands now")
	harness.Equal(t, s.Feed(rotated, "set", "DB_PASSWORD").Status, 0)
	fill := strings.NewReplacer("${DB_HOST}", "db", "${DB_PASSWORD}", rotated, "${DB_PASSWORD:-postgres}", rotated)
	for key, template := range templates {
		gets(s, "pentect run", key, fill.Replace(template))
	}
	s.Feed("cut; "+rotated, "set", "DB_PASSWORD").OK(t)
	s.Run("run", "--", "true").Refused(t, "LIBPQ", "ADO", "connection string")
}

func TestAValueThatCannotFollowItsInputSaysSo(t *testing.T) {
	s := repository(t)
	s.Config(s.Read(s.Home+"/config.toml") + "\n[handles]\nscope = \"session\"\n")
	s.Write(".env", "DB_HOST=db\nDB_PASSWORD="+harness.Token()+`
A="host=${DB_HOST} password=letmein"
B="root:letmein@tcp(${DB_HOST})/shop"
C="host=db password=${DB_PASSWORD}letmein"
D="host=db password=${DB_PASSWORD} letmein"
E="Server=${DB_HOST};Pwd=letmein"
F="mysql --password letmein --host=${DB_HOST}"
G_TOKEN=letmein${DB_PASSWORD}
H="host=${DB_HOST},other user=app password=letmein"
`)
	s.OK("init", "--yes", "--remove-plaintext")
	harness.Lacks(t, s.Read("pentect.toml"), "letmein")
	s.OK("stop")
	harness.Equal(t, s.Run("run", "--", "true"), harness.Result{})

	harness.Contains(t, s.Feed(harness.Token(), "set", "DB_PASSWORD").Stderr, "`pentect set C`", "`pentect set G_TOKEN`")
	s.Feed(harness.Token(), "set", "C").OK(t)
	s.Write("pentect.toml", strings.Replace(s.Read("pentect.toml"), `"db"`, `"replica"`, 1))
	s.OK("stop")
	stderr := s.Run("run", "--", "true").Stderr
	harness.Contains(t, stderr, "A still has the value that init made from an earlier DB_HOST", "`pentect set D`")
	harness.Lacks(t, stderr, "`pentect set C`")
}

func TestALinkedFileSharesItsValues(t *testing.T) {
	s, own, rotated := repository(t), harness.Token(), harness.Token()
	s.Write(".env", "PORT=3000\nDB_PASSWORD="+harness.Token()+"\nA_TOKEN="+harness.Token()+"\n")
	s.Write("next/.env.local", "A_TOKEN="+own+"\n")
	s.Write("api/.env", "API_TOKEN="+harness.Token()+"\n")
	s.Bash("mkdir web jobs; ln -s ../.env web/; ln -s ../.env next/; ln -s ../api/.env jobs/").OK(t)
	s.OK("init", "--yes", "--remove-plaintext")
	harness.Equal(t, s.Bash("find . -name '.env*' -o -path './web/*'").OK(t), "")
	s.Feed(rotated, "set", "DB_PASSWORD").OK(t)
	gets(s, "cd web; pentect run", "DB_PASSWORD", rotated)
	gets(s, "cd next; pentect run", "DB_PASSWORD", rotated)
	gets(s, "cd next; pentect run", "A_TOKEN", own)

	// A sibling's names cannot be inherited.
	s.Bash("cd api; echo " + rotated + "x | pentect set API_TOKEN").OK(t)
	harness.Contains(t, s.Bash("cd jobs; pentect run -- true").Stderr, "earlier API_TOKEN (in ../api/pentect.toml); `pentect set API_TOKEN`")
}

func TestASubfolderRefersToTheKeysAboveIt(t *testing.T) {
	const api = "PGPASSWORD=$DB_PASSWORD\nB=${DB_PASSWORD:-postgres}\nC=${DB_PASSWORD}\nURL=pg://app:$DB_PASSWORD@db:$PORT/shop\n"
	for name, moveRootFirst := range map[string]bool{"together": false, "later": true} {
		t.Run(name, func(t *testing.T) {
			s, rotated := repository(t), harness.Token()
			s.Write(".env", "PORT=5432\nDB_PASSWORD="+harness.Token()+"\n")
			if moveRootFirst {
				s.OK("init", "--yes", "--remove-plaintext")
			}
			s.Write("api/.env", api)
			s.Write("web/.env", "DB_PASSWORD=${DB_PASSWORD:-postgres}\n")
			s.OK("init", "--yes", "--remove-plaintext")
			s.Feed(rotated, "set", "DB_PASSWORD").OK(t)
			for _, key := range []string{"PGPASSWORD", "B", "C"} {
				gets(s, "cd api; pentect run", key, rotated)
			}
			gets(s, "cd api; pentect run", "URL", "pg://app:"+rotated+"@db:5432/shop")
			gets(s, "cd web; pentect run", "DB_PASSWORD", rotated)
		})
	}
}

func TestAReferenceThatIsOutOfReachStops(t *testing.T) {
	for cause, c := range map[string]struct{ other, text string }{
		"key of a folder above": {".env", "A=${DB_PASSWORD:-postgres}"},
		"would stay as text":    {"api/db/.env", "A=$DB_PASSWORD"},
	} {
		t.Run(cause, func(t *testing.T) {
			s := repository(t)
			s.Write(c.other, "DB_PASSWORD="+harness.Token()+"\n")
			s.Write("api/.env", c.text+"\n")
			result := s.Bash("cd api; pentect init --yes --remove-plaintext")
			harness.Equal(t, result.Status, 125)
			harness.Contains(t, strings.ReplaceAll(result.Stdout, "\n  | ", ""), cause)
		})
	}
}

func TestAnEditAfterInitIsNoticed(t *testing.T) {
	s, first, second, third := repository(t), harness.Token(), harness.Token(), harness.Token()
	s.Write(".env", "PORT=1\nA_TOKEN="+first+"\n")
	s.Write("api/main.go", "")
	s.OK("init", "--yes")
	s.Write(".env", "# A comment changes nothing\nPORT=1\nA_TOKEN="+first+"\n")
	harness.Equal(t, s.Run("run", "--", "true"), harness.Result{})

	s.Write(".env", "PORT=2\nA_TOKEN="+second+"\n")
	s.Write(".env.local", "NEW_TOKEN="+third+"\n")
	harness.Contains(t, s.Run("check").Stderr, "A_TOKEN in .env; `pentect init` takes", "NEW_TOKEN in .env.local",
		"PORT in .env; make the same change in pentect.toml")
	harness.Contains(t, s.Bash("cd api; pentect run -- true").Stderr, "`(cd .. && pentect init)`")
	s.Write("pentect.toml", strings.Replace(s.Read("pentect.toml"), `"1"`, `"2"`, 1))
	harness.Lacks(t, s.Run("check").Stderr, "PORT")
	harness.Contains(t, s.OK("init", "--yes"), "A_TOKEN (edited since the last init)")
	harness.Equal(t, s.Run("run", "--", "true"), harness.Result{})
	gets(s, "pentect run", "A_TOKEN", second)
	gets(s, "pentect run", "NEW_TOKEN", third)

	// A value that was set since is newer than an unchanged file, and may be newer than a changed one.
	s.Feed(third, "set", "A_TOKEN").OK(t)
	harness.Equal(t, s.Run("run", "--", "true"), harness.Result{})
	s.Write(".env", "PORT=2\nA_TOKEN="+first+"\n")
	harness.Contains(t, s.OK("init", "--yes"), "whose value stays")
	gets(s, "pentect run", "A_TOKEN", third)
	harness.Equal(t, len(harness.FilesHolding(t, s.Root+"/pentect", second)), 0)
}

func TestTakingPlaintextOutByHandIsNoEdit(t *testing.T) {
	s, a, b := repository(t), harness.Token(), harness.Token()
	s.Write(".env", "A_TOKEN=default\nB_TOKEN="+b+"\nC_TOKEN="+harness.Token()+"\n")
	s.Write(".env.local", "A_TOKEN="+a+"\n")
	s.OK("init", "--yes")
	s.Bash("rm .env.local").OK(t)
	s.Write(".env", "A_TOKEN=default\nB_TOKEN=\nC_TOKEN=${PENTECT_C_TOKEN}\n")
	harness.Equal(t, s.Run("run", "--", "true"), harness.Result{})
	s.OK("init", "--yes")
	gets(s, "pentect run", "A_TOKEN", a)
	gets(s, "pentect run", "B_TOKEN", b)
}
