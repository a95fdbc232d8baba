//go:build unix

package gateway_test

import (
	"strings"
	"testing"

	"pentect/test/harness"
	"pentect/test/provider"
)

// The values stand in prose, where only a broker that has read the file knows them.
func TestADotenvThatIsANamedPipeIsHidden(t *testing.T) {
	t.Parallel()
	s, token := harness.New(t), harness.Token()
	s.ServePipe(".env", "API_TOKEN="+token+"\n")
	s.Write(".env.local", "HEADER=Bearer ${API_TOKEN}\n")
	a := startAgent(s)
	a.ask(provider.Quote("see "+token), provider.Say("ok"))
	harness.Contains(t, a.provider.Requests()[0].Text, "see <<API_TOKEN_")
	harness.Contains(t, s.OK("exec", "--secret-stdin", "HEADER", "--", "sha256sum"), harness.Digest("Bearer "+token))
}

func TestAPipeThatNobodyServesGetsAWarning(t *testing.T) {
	t.Parallel()
	s := harness.New(t)
	s.Bash("mkfifo .env").OK(t)
	result := s.Run("gateway", "--upstream", newProvider(t).URL, "--", "echo", "ran")
	harness.Equal(t, result.OK(t), "ran\n")
	harness.Contains(t, result.Stderr, ".env is a named pipe, and nothing writes to it")
}

func TestAKeyThatCannotBeExpandedLeavesTheOthersHidden(t *testing.T) {
	t.Parallel()
	s, token, password := harness.New(t), harness.Token(), harness.Token()+"${cd}ef"
	s.Write(".env", "A=${NOPE}\nB=op://Dev/db/password\nDB_PASSWORD="+password+"\nAPI_TOKEN="+token+"\nDATA=${HOME}/data\n")
	result := s.Run("gateway", "--upstream", newProvider(t).URL, "--", "true")
	harness.Contains(t, result.Stderr, ".env, line 1: NOPE")
	harness.Equal(t, strings.Count(result.Stderr, "\n"), 1)

	a := startAgent(s)
	a.ask(provider.Quote("see "+token+" and "+password+" and ${NOPE}"), provider.Say("ok"))
	harness.Contains(t, a.provider.Requests()[0].Text, "see <<API_TOKEN_", "and <<DB_PASSWORD_", "and ${NOPE}")
	s.Run("exec", "--env", "B", "--", "true").Refused(t, "B has no value")
	s.OK("exec", "--env", "DATA", "--", "sh", "-c", `test "$DATA" = "$HOME/data"`)
	harness.Equal(t, len(harness.FilesHolding(t, s.Home, token)), 0)
}

func TestLocalSourcesAreHiddenBeforeTheirFirstUse(t *testing.T) {
	t.Parallel()
	s, inFile, inVariable := harness.New(t), "Hq72nWy6Mx84Jj", "Tr63oXz5Ny75Hh"
	s.Write("values.txt", "SHOP="+inFile+"\n")
	s.Write("pentect.toml", `[secrets]
A = { from = "dotenv://values.txt#SHOP" }
B = { from = "env://LIC" }
C = { command = ["touch", "asked"] }`)
	s.Env = append(s.Env, "LIC="+inVariable)
	s.OK("trust", "--yes")
	a := startAgent(s)
	a.ask(provider.Quote("see "+inFile+" and "+inVariable), provider.Say("ok"))
	harness.Contains(t, a.provider.Requests()[0].Text, "see <<A_", "and <<B_")
	harness.Equal(t, s.Exists("asked"), false)
}
