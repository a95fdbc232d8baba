//go:build linux

package keep_test

import (
	"os"
	"strings"
	"testing"

	"pentect/project/ask/asktest"
	"pentect/test/harness"
)

func TestKeptValuesOutlastTheBrokerExactly(t *testing.T) {
	s := withKeyFile(t)
	token := harness.Token()
	values := map[string]string{"TOKEN": token, "LINES": "a\r\n\n" + token + "\n", "BINARY": "\x00\xff" + token}
	handles := map[string]string{}
	for name, value := range values {
		handles[name] = s.Keep(name, value)
	}
	s.OK("stop")
	for name, value := range values {
		harness.Equal(t, gives(s, name, value)+gives(s, handles[name], value), "")
	}
	harness.Equal(t, len(harness.FilesHolding(t, s.Root, token)), 0)
	harness.Contains(t, s.OK("log"), "kept")
}

func TestKeptValuesAndPredecessorsAreMaskedFromTheFirstCommand(t *testing.T) {
	s := withKeyFile(t)
	old, current := "plainly spoken phrase", "another spoken sentence"
	harness.Contains(t, s.Feed(old+", "+current, "mask").OK(t), old, current)
	s.Keep("PHRASE", old)
	handle := s.Keep("PHRASE", current)
	s.OK("stop")
	masked := s.Feed(old+", "+current, "mask").OK(t)
	harness.Lacks(t, masked, old, current)
	harness.Contains(t, masked, handle)
}

func TestThePredecessorComesBack(t *testing.T) {
	s := withKeyFile(t)
	first, second := harness.Token(), harness.Token()
	oldHandle := s.Keep("TOKEN", first)
	s.Run("keep", "--undo", "TOKEN").Refused(t, "no predecessor")
	s.Keep("TOKEN", second)
	s.Keep("TOKEN", second) // the same again does not push the first out
	s.OK("stop")
	use(s, oldHandle).Refused(t, "replaced")
	harness.Equal(t, s.OK("keep", "--undo", "TOKEN"), "TOKEN="+oldHandle+"\n")
	gives(s, "TOKEN", first)
	s.OK("keep", "--undo", "TOKEN")
	s.OK("stop")
	gives(s, "TOKEN", second)
}

func TestSettingAKeptNameKeepsTheNewValue(t *testing.T) {
	s := withKeyFile(t)
	rotated, passing := harness.Token(), harness.Token()
	s.Keep("TOKEN", harness.Token())
	s.Set("TOKEN", rotated)
	for _, flag := range []string{"--no-keep", "--ttl=1h"} {
		result := s.Feed(passing, "set", flag, "TOKEN")
		harness.Contains(t, result.Stderr, "only in this session", "kept value")
		s.Keep("OTHER", harness.Token())
		gives(s, "TOKEN", passing)
		s.OK("stop")
		gives(s, "TOKEN", rotated)
	}
	s.Feed(passing, "set", "--keep", "--ttl", "1h", "TOKEN").Refused(t, "--ttl")
}

func TestForgetSaysWhatStays(t *testing.T) {
	s := withKeyFile(t)
	value := harness.Token()
	handle := s.Keep("TOKEN", value)
	for _, ref := range []string{"TOKEN", handle} {
		harness.Contains(t, s.Run("forget", ref).Stderr, "from this session only", "pentect forget --kept TOKEN")
		s.Keep("OTHER", harness.Token()) // reading the file again revives nothing
		use(s, "TOKEN").Refused(t, "forgotten")
		s.OK("stop")
		gives(s, "TOKEN", value)
	}

	harness.Contains(t, s.Run("forget", "--kept", "TOKEN").Stderr, "pentect keep --undo TOKEN")
	use(s, "TOKEN").Refused(t)
	s.OK("stop")
	use(s, "TOKEN").Refused(t)
	s.OK("keep", "--undo", "TOKEN")
	gives(s, "TOKEN", value)

	s.OK("forget", "--kept", "TOKEN")
	harness.Contains(t, s.Run("forget", "--kept", "TOKEN").Stderr, "for good")
	s.Run("keep", "--undo", "TOKEN").Refused(t)
	s.Run("forget", "--kept", "TOKEN").Refused(t, "not kept")
	harness.Lacks(t, s.Bash(recipe(s, "A key file")).OK(t), value)
}

func TestSessionOnlyValuesSaySo(t *testing.T) {
	s := withKeyFile(t)
	value := harness.Token()
	harness.Contains(t, s.Feed(value, "set", "TOKEN").Stderr, "only in this session", "pentect keep TOKEN")
	harness.Contains(t, s.Feed("PIPED="+harness.Token(), "import", "-").Stderr, "only in this session")
	harness.Equal(t, s.Run("import", s.Write(".env", "FILED="+harness.Token())).Stderr, "")
	harness.Equal(t, strings.Count(s.OK("env", "show-bindings"), "with the session"), 2)
	harness.Contains(t, s.OK("view", "--json", "TOKEN"), `"session_only":true`)

	s.Run("keep", "TOKEN", "MISSING").Refused(t, "MISSING")
	s.OK("keep", "TOKEN", "PIPED")
	harness.Lacks(t, s.OK("env", "show-bindings"), "with the session")
	s.OK("stop")
	gives(s, "TOKEN", value)
}

func TestTheLastCopySaysSoAndStopAsks(t *testing.T) {
	s := withKeyFile(t)
	value := harness.Token()
	s.OK("import", s.Write(".env", "PORT=3000\nTOKEN="+value))
	harness.Equal(t, gives(s, "TOKEN", value), "")
	harness.Check(t, os.Remove(s.Dir+"/.env"))
	for range 2 {
		harness.Contains(t, gives(s, "TOKEN", value), "last copy", "pentect keep")
	}
	screen, status := atTerminal(s, "echo broken >pentect.toml; trap 'rm pentect.toml' EXIT; pentect stop", "[y/N]", "")
	harness.Contains(t, screen, "TOKEN", "pentect keep --all")
	harness.Equal(t, status, 125)

	s.OK("keep", "--all")
	harness.Equal(t, gives(s, "TOKEN", value), "")
	_, status = atTerminal(s, "pentect stop")
	harness.Equal(t, status, 0)
	harness.Equal(t, gives(s, "TOKEN", value), "")
	harness.Contains(t, s.OK("view", "--json", "PORT"), `"hidden":false`)
}

func TestImportKeeps(t *testing.T) {
	s := withKeyFile(t)
	value := harness.Token()
	s.Write(".env", "DB_PASSWORD="+value+"\nURL=postgres://app:${DB_PASSWORD}@db/app\nEMPTY=\n")
	harness.Contains(t, s.Run("import", "--keep").Stderr, "no longer follow")
	harness.Check(t, os.Remove(s.Dir+"/.env"))
	s.OK("stop")
	harness.Equal(t, gives(s, "URL", "postgres://app:"+value+"@db/app")+gives(s, "EMPTY", ""), "")
}

func TestAskKeeps(t *testing.T) {
	s := withKeyFile(t)
	value := harness.Token()
	term := s.Terminal(s.Command(harness.Binary(), "ask", "--keep", "--no-browser", "TOKEN"))
	term.Expect("http://")
	harness.Check(t, asktest.Submit("http://"+term.Expect("\r"), map[string]string{"TOKEN": value}))
	harness.Equal(t, term.Wait(), 0)
	s.OK("stop")
	gives(s, "TOKEN", value)
}

func TestEachFolderKeepsItsOwn(t *testing.T) {
	s := withKeyFile(t)
	shared, values := harness.Token(), map[string]string{"api": harness.Token(), "web": harness.Token()}
	s.Keep("SHARED", shared)
	for folder, value := range values {
		s.OK("import", "--keep", s.Write(folder+"/.env", "DB_PASSWORD="+value))
	}
	s.Bash("rm */.env; pentect stop").OK(t)
	for folder, value := range values {
		gives(in(s, s.Dir+"/"+folder), "DB_PASSWORD", value)
		gives(in(s, s.Dir+"/"+folder), "SHARED", shared)
	}
}

func TestALockedStoreLetsNoOuterValueStandIn(t *testing.T) {
	s := withKeyFile(t)
	outer := harness.Token()
	s.OK("import", "--keep", s.Write("api/.env", "DB_PASSWORD="+harness.Token()))
	s.Bash("rm api/.env ../key.txt; pentect stop").OK(t)
	s.Set("DB_PASSWORD", outer)
	harness.Equal(t, s.Feed("${PENTECT_DB_PASSWORD}", "resolve", "--template").OK(t), outer)
	in(s, s.Dir+"/api").Feed("${PENTECT_DB_PASSWORD}", "resolve", "--template").Refused(t, "the store is locked")
}

func TestNothingPassesUnmaskedWhileTheStoreIsLocked(t *testing.T) {
	s, value := withKeyFile(t), "plainly spoken phrase"
	s.Keep("PHRASE", value)
	s.Write("log", value+"\n")
	s.Bash("mv ../key.txt ../away.txt; pentect stop").OK(t)
	other := s.Set("OTHER", harness.Token())
	for _, script := range []string{
		"pentect exec -- sh -c 'touch ran; cat log'", "pentect mask <log", "pentect read log",
		"eval \"$(pentect hook bash)\"\n: $PENTECT_OTHER; touch ran; cat log",
	} {
		result := s.Bash(script)
		result.Refused(t, "key.txt does not exist")
		harness.Lacks(t, result.Stdout+result.Stderr, value)
	}
	harness.Equal(t, s.Exists("ran"), false)
	harness.Contains(t, s.OK("status"), "locked")
	listed := s.Run("env", "show-bindings")
	harness.Contains(t, listed.OK(t)+listed.Stderr, other, "kept values cannot be used")

	s.Bash("mv ../away.txt ../key.txt").OK(t)
	harness.Contains(t, s.OK("exec", "--", "cat", "log"), "<<PHRASE_")
}

func TestKeepingOutsideEveryProject(t *testing.T) {
	s := withKeyFile(t)
	nowhere, value := in(s, "nowhere"), harness.Token()
	nowhere.Keep("TOKEN", value)
	nowhere.OK("stop")
	gives(nowhere, "TOKEN", value)
	use(s, "TOKEN").Refused(t)
}

func TestAValueForTheSessionReplacesNoKeptOne(t *testing.T) {
	s, current := withKeyFile(t), harness.Token()
	s.Keep("K", harness.Token())
	harness.Contains(t, s.Feed(current, "set", "K").Stderr, "replaced the kept value")
	for _, flag := range []string{"--no-keep", "--ttl=1h"} {
		stderr := s.Feed(harness.Token(), "set", flag, "K").Stderr
		harness.Contains(t, stderr, "only in this session")
		harness.Lacks(t, stderr, "--undo")
		s.OK("stop")
		harness.Lacks(t, s.Feed("K="+harness.Token(), "import", flag, "-").Stderr, "--undo")
		s.OK("stop")
		gives(s, "K", current)
	}
}
