//go:build unix

package manifest_test

import (
	"strings"
	"testing"

	"pentect/test/harness"
)

func TestRunGivesWhatTheDotenvFilesDid(t *testing.T) {
	s := repository(t)
	password, production, own, api, hidden := harness.Token(), harness.Token(), harness.Token(), harness.Token(), harness.Token()
	s.Write(".env", "\ufeff"+strings.ReplaceAll(`# ---- Server ----

PORT=3000 # Where it listens
SITE=http://localhost:$PORT
logLevel=debug
EMPTY=
EMPTY_TOKEN=
LITERAL='${not} $expanded'
CACHE=${CACHE_HOME}/shop
WORKERS=${WORKERS_WANTED:-4}
DB_PASSWORD=`+password+`
DATABASE_URL=postgres://app:${DB_PASSWORD}@localhost/shop
QUERY_URL=mysql://root:${DB_PASSWORD}@db:${PORT}/shop?charset=utf8mb4
SIGNED_URL=https://example.test/${PORT}?token=letmein
PLAIN_URL=https://example.test/a?token=letmein
ALIAS=${DB_PASSWORD}
ENCODED_PASSWORD=p%40ss-`+password+`
OTHER_URL=postgres://app:${ENCODED_PASSWORD}@localhost/shop
INLINE_URL=postgres://app:`+password+`@localhost:${PORT}/shop
STRIPE_KEY=`+hidden+`
ADMIN=Summer2024
BASIC=user:letmein
PEM="line one\nline two"
`, "\n", "\r\n"))
	s.Write(".env.local", "PORT=4817\n# my own note\nSTRIPE_KEY="+own+"\nEDITOR_THEME=solarized\n")
	s.Write(".env.production", "DB_PASSWORD="+production+"\nlogLevel=warn\nREGION=eu-west-1\n")
	s.Write(".env.example", "# From the Stripe dashboard\nSTRIPE_KEY=\n# For error reports\nSENTRY_DSN=\n")
	s.Write("api/.env", "DB_PASSWORD="+api+"\n")
	s.Env = append(s.Env, "CACHE_HOME=/var/cache")
	s.Write("dist/.env", "BUILT=1\n")
	s.Write("node_modules/x/.env", "THEIRS=1\n")
	s.Write("notes.txt", "first\n"+api+"\n")

	environment := func(command string) string {
		s.Bash(command + ` -- sh -c 'env | grep -v ^PENTECT_ | sort >"$TMPDIR/env"'`).OK(t)
		return s.Read(s.Tmp + "/env")
	}
	before := map[string]string{
		"pentect run":                      environment("pentect exec --env-file .env --env-file .env.local"),
		"pentect run --profile production": environment("pentect exec --env-file .env --env-file .env.production"),
	}
	s.OK("stop")
	s.OK("import", ".env", ".env.local")

	harness.Contains(t, s.Run("init").Stderr, "nobody to ask")
	harness.Equal(t, s.Exists("pentect.toml"), false)
	shown := s.OK("init", "--yes", "--remove-plaintext")
	harness.Contains(t, shown, "notes.txt:2: DB_PASSWORD", "CACHE (as it expands now)")
	harness.Equal(t, s.Bash("find . -name '.env*' -o -name pentect.toml | sort | xargs").OK(t),
		"./.env.example ./api/pentect.toml ./dist/.env ./node_modules/x/.env ./pentect.toml\n")

	written := s.Read("pentect.toml")
	harness.Contains(t, written, `PORT = { value = "3000", description = "Where it listens" }`, `SITE = "http://localhost:${PORT}"`,
		`DATABASE_URL = { value = "postgres://app:${DB_PASSWORD}@localhost/shop" }`, `ALIAS = { value = "${DB_PASSWORD}" }`,
		`STRIPE_KEY = { description = "From the Stripe dashboard" }`, `SENTRY_DSN = { optional = true, description = "For error reports" }`,
		"/shop?charset=utf8mb4", "EMPTY_TOKEN = { optional = true }", "[profiles.production.settings]\nlogLevel = \"warn\"\nREGION = \"eu-west-1\"\n")
	harness.Lacks(t, written+shown, password, production, own, api, hidden, "4817", "solarized", "my own note", "Summer2024", "letmein")

	for range 2 {
		for command, want := range before {
			harness.Equal(t, environment(command), want)
		}
		gets(s, "cd api; pentect run", "DB_PASSWORD", api)
		harness.Equal(t, s.Run("run", "--", "printenv", "SITE"), harness.Result{Stdout: "http://localhost:4817\n"})
		s.OK("stop")
	}
	for _, value := range []string{password, production, own, hidden} {
		harness.Equal(t, len(harness.FilesHolding(t, s.Root+"/pentect", value)), 0)
	}
	gets(s, "mv ../project ../moved; cd ../moved; trap 'pentect stop; mv ../moved ../project' EXIT; pentect run", "PORT", "4817")
	s.OK("keep", "--undo", "STRIPE_KEY")
	gets(s, "pentect run", "STRIPE_KEY", hidden)
}

func TestInitAddsToAManifestAndTrustsOnlyWhatItWrote(t *testing.T) {
	s, token := repository(t), harness.Token()
	const theirs = "# ours\n[secrets]\nTHEIRS = { command = [\"touch\", \"ran\"] }\nTOKEN = { description = \"Ask Sam\" }\n"
	s.Write("pentect.toml", theirs)
	s.Write(".env", "TOKEN="+token+"\nDB_PASSWORD=op://Dev/shop db/password\nNODE_OPTIONS=--inspect\n")
	harness.Contains(t, s.OK("init", "--yes"), "read a secret with your login", "NODE_OPTIONS")
	written := s.Read("pentect.toml")
	harness.Contains(t, written, theirs+`DB_PASSWORD = { from = "op://Dev/shop db/password" }`)
	harness.Equal(t, s.Exists(".env"), true)

	s.OK("init", "--yes", "--remove-plaintext")
	harness.Equal(t, s.Read("pentect.toml"), written)
	gets(s, "pentect exec --env TOKEN", "TOKEN", token)
	harness.Contains(t, s.Run("trust").Stdout, "commands 1, references 0, host lists 0, variables 0")
	harness.Equal(t, s.Exists("ran"), false)
}

func TestNoFileIsRemovedIfSomethingWouldBeLost(t *testing.T) {
	token := harness.Token()
	for cause, c := range map[string]struct{ dotenv, prepare string }{
		"in a comment":      {dotenv: "# OLD_TOKEN=" + token},
		"further down":      {dotenv: "A_TOKEN=" + token + "\nA_TOKEN=other"},
		"neither a key":     {dotenv: "A=${NOWHERE}"},
		"Pentect's own":     {dotenv: "PENTECT_HOME=/x"},
		"same name":         {dotenv: "apiKey=a\nAPI_KEY=b"},
		"never closed":      {dotenv: `A="` + token},
		"another value":     {"PORT=1", "printf '[settings]\nPORT = 2' >pentect.toml"},
		"whose value stays": {"A_TOKEN=" + token, "echo rotated-since | pentect set --keep A_TOKEN"},
		"does not exist":    {"A_TOKEN=" + token, `rm ../key.txt`},
	} {
		t.Run(cause, func(t *testing.T) {
			s := repository(t)
			s.Write(".env", c.dotenv+"\n")
			s.Write("api/.env", "NAME=shop\n")
			s.Bash(c.prepare).OK(t)
			result := s.Run("init", "--yes", "--remove-plaintext")
			harness.Equal(t, result.Status, 125)
			harness.Contains(t, strings.ReplaceAll(result.Stdout, "\n  | ", "")+result.Stderr, cause)
			harness.Lacks(t, result.Stdout+result.Stderr, token)
			harness.Equal(t, s.Exists(".env") && s.Exists("api/.env"), true)
		})
	}
}

func TestNoFileIsRemovedIfTheKeyIsGone(t *testing.T) {
	s := repository(t)
	s.Write(".env", "TOKEN="+harness.Token()+"\n")
	s.OK("init", "--yes")
	s.Config("[store]\nkey = \"file:gone\"\n")
	harness.Equal(t, s.Run("init", "--yes", "--remove-plaintext").Status, 125)
	harness.Equal(t, s.Exists(".env"), true)
}

func TestCommentsAndLinksGiveNothingAway(t *testing.T) {
	s, token, other := repository(t), harness.Token(), harness.Token()
	s.Write(".env", "# was "+token+" until May\nA=1\n# the password is opensesame\nB=2\nC=3 # login admin/hunter22\n")
	s.Write(s.Root+"/other/.env", "OTHER_TOKEN="+other+"\n")
	s.Bash("ln -s ../other/.env .env.local").OK(t)
	harness.Contains(t, s.OK("init", "--yes"), ".env.local is no regular file of this project")
	harness.Lacks(t, s.Read("pentect.toml"), token, "opensesame", "hunter22", "OTHER_TOKEN")
}

func TestInitMakesAProjectOfAPlainFolder(t *testing.T) {
	s, token := repository(t), harness.Token()
	s.Write("api/.env", "TOKEN="+token+"\n")
	s.Bash("rm -r .git").OK(t)
	terminal := s.Terminal(s.Command(harness.Binary(), "init", "--remove-plaintext"))
	terminal.Expect("[y/N]")
	terminal.Type("y\n")
	harness.Equal(t, terminal.Wait(), 0)
	s.OK("stop")
	gets(s, "cd api; pentect run", "TOKEN", token)
}

func TestALocalReferenceStaysOutOfTheManifest(t *testing.T) {
	s, token, shared := repository(t), harness.Token(), harness.Token()
	s.Write(".env", "A_TOKEN="+shared+"\nB_TOKEN=op://Team/b/token\nHOST=box12345\n")
	s.Write(".env.local", "A_TOKEN=op://Mine/a/token\nB_TOKEN="+token+"\n")
	s.OK("init", "--yes")
	harness.Lacks(t, s.Read("pentect.toml"), "Mine", "box12345")
	harness.Contains(t, s.Read(s.Home+"/config.toml"), "op://Mine/a/token")

	// The user knows better, and makes HOST a setting.
	s.Write("pentect.toml", strings.Replace(s.Read("pentect.toml"), "HOST = {}", "[settings]\nHOST = 'box12345'", 1))
	s.OK("init", "--yes", "--remove-plaintext")
	harness.Equal(t, strings.Count(s.Read(s.Home+"/config.toml"), "[[overrides]]"), 2)
	gets(s, "pentect exec --env B_TOKEN", "B_TOKEN", token)
	s.Config(strings.Split(s.Read(s.Home+"/config.toml"), "[[overrides]]")[0])
	gets(s, "pentect exec --env A_TOKEN", "A_TOKEN", shared)
}

func TestTheDevelopmentProfileHasTheLocalFile(t *testing.T) {
	s, shared, own := repository(t), harness.Token(), harness.Token()
	s.Write(".env.development", "A_TOKEN="+shared+"\nMODE=dev\n")
	s.Write(".env.production", "MODE=live\n")
	s.Write(".env.local", "A_TOKEN="+own+"\n")
	harness.Contains(t, s.OK("init", "--yes", "--remove-plaintext"), ".env.development needs `pentect run --profile development")
	gets(s, "pentect run --profile development", "A_TOKEN", own)
	gets(s, "pentect run --profile development", "MODE", "dev")
	harness.Equal(t, s.Run("run", "--profile", "production", "--", "printenv", "A_TOKEN").Status, 1)
	s.OK("keep", "--undo", "--profile", "development", "A_TOKEN")
	gets(s, "pentect run --profile development", "A_TOKEN", shared)
}

func TestAnOverriddenSecretIsKeptBesideOneThatWasKeptBefore(t *testing.T) {
	s, shared, own := repository(t), harness.Token(), harness.Token()
	s.Write(".env", "A_TOKEN="+shared+"\n")
	s.Write(".env.local", "A_TOKEN="+own+"\n")
	s.Keep("A_TOKEN", own)
	s.OK("init", "--yes", "--remove-plaintext")
	gets(s, "pentect run", "A_TOKEN", own)
	s.OK("keep", "--undo", "A_TOKEN")
	gets(s, "pentect run", "A_TOKEN", shared)
}

func TestATeammateNeedsNoPersonalKeyAndLearnsOfEachFolder(t *testing.T) {
	s := repository(t)
	s.Write("api/.env.example", "A_TOKEN=\n")
	s.Write("api/.env.local", "A_TOKEN="+harness.Token()+"\nMY_TOKEN="+harness.Token()+"\n")
	s.Write("web/.env.local", "B_TOKEN="+harness.Token()+"\nTHEME=dark\n")
	s.OK("init", "--yes")
	s.Bash(commit + " && rm .git/pentect-project").OK(t) // as in a clone
	s.Run("check").Refused(t, "a folder that has one: api, web")
	harness.Contains(t, s.OK("trust"), "there too", "api, web")
	s.Bash("cd api; pentect run -- true").Refused(t, "the command needs A_TOKEN\n")
	s.Bash("cd web; pentect run -- true").Refused(t, "the command needs B_TOKEN\n")
}

func TestACommentWithASecretIsNeitherCommittedNorRemoved(t *testing.T) {
	for secret, text := range map[string]string{
		"48219937":     "# 2FA backup codes: 48219937 11204456\nPORT=1",
		"changeme":     "# Where it listens\n# admin login is admin / changeme\nPORT=1",
		"hunter2":      "PORT=1\n\n# root password: hunter2",
		"sunshine":     "#DB_PASSWORD=sunshine\nPORT=1",
		"opensesame":   "DB_PASSWORD=postgres # opensesame",
		"sonnenschein": "# Passwort: sonnenschein\nPORT=1",
		"k9Xq2Lm7Vb4N": "# API_KEYS=[\"k9Xq2Lm7Vb4N\"]\nPORT=1",
	} {
		t.Run(secret, func(t *testing.T) {
			s := repository(t)
			s.Write(".env", text+"\n")
			result := s.Run("init", "--yes", "--remove-plaintext")
			harness.Equal(t, result.Status, 125)
			harness.Contains(t, result.Stdout, "may have a secret in a comment")
			harness.Lacks(t, s.Read("pentect.toml")+result.Stdout+result.Stderr, secret)
			harness.Contains(t, s.Read(".env"), secret)
		})
	}
}

func TestACommentThatLosesNothingIsNoObstacle(t *testing.T) {
	s, token := repository(t), harness.Token()
	const example = "# DATABASE_URL=mysql://app:!ChangeMe!@db/app\n\n"
	s.Write(".env.example", example)
	s.Write(".env", example+"# the token is "+token+"\nA_TOKEN="+token+"\n# Default: info\nLOG_LEVEL=warn\n")
	s.OK("init", "--yes", "--remove-plaintext")
	harness.Contains(t, s.Read("pentect.toml"), "A_TOKEN = {}", `LOG_LEVEL = "warn"`)
}

func TestADoubtfulCommentIsNoDescription(t *testing.T) {
	s := repository(t)
	s.Write(".env", "# prod db: opensesame\nA_TOKEN="+harness.Token()+"\n")
	s.OK("init", "--yes")
	harness.Lacks(t, s.Read("pentect.toml"), "opensesame")
}

func TestAnOverriddenSecretInBracketsIsNotRemoved(t *testing.T) {
	s := repository(t)
	s.Write(".env", "A_TOKEN=["+harness.Token()+"]\nA_TOKEN="+harness.Token()+"\n")
	result := s.Run("init", "--yes", "--remove-plaintext")
	harness.Equal(t, result.Status, 125)
	harness.Contains(t, result.Stdout, "overridden further down")
}
