//go:build linux

package plugins_test

import (
	"os"
	"strings"
	"testing"

	"pentect/test/harness"
)

const (
	code     = "BADGE-1234-5678"
	goodCode = "BADGE-1234-5672"
	imports  = `(import "pentect" "report" (func $report (param i32 i32 i32)))`
)

func example(t *testing.T) *harness.Sandbox {
	t.Parallel()
	s := harness.New(t)
	harness.Check(t, os.CopyFS(s.Dir+"/.pentect/plugins/badge", os.DirFS("../../examples/plugin")))
	harness.Need(t, "clang")
	_, build, _ := strings.Cut(s.Read(".pentect/plugins/badge/badge.c"), "with:\n//")
	build, _, _ = strings.Cut(build, "\n")
	s.Bash("cd .pentect/plugins/badge &&" + build).OK(t)
	return s
}

// custom builds a plugin in the folder "custom" whose scan has the given body.
func custom(t *testing.T, declarations, body string) *harness.Sandbox {
	t.Parallel()
	s := harness.New(t)
	s.Write("custom/plugin.toml", "\ufeffinterface = 1\r\nname = 'custom'\r\nmodule = 'm.wasm'\r\nlabels = ['ours']\r\n")
	if !strings.Contains(declarations, "(memory") {
		declarations += `(memory (export "memory") 1)`
	}
	s.Write("m.wat", `(module `+imports+declarations+`
		(func (export "buffer") (param i32) (result i32) i32.const 0)
		(func $scan (export "scan") (param i32 i32) `+body+`))`)
	s.Capture(s.Command(harness.Need(t, "wat2wasm"), "m.wat", "-o", "custom/m.wasm")).OK(t)
	return s
}

func TestExampleRunsOnlyWhileApproved(t *testing.T) {
	s := example(t)
	text := "in " + goodCode + ", not " + code + "\n"
	harness.Equal(t, s.Feed(text, "mask").OK(t), text)
	harness.Contains(t, s.OK("plugins", "list"), "not approved")
	unasked := s.Feed("y\n", "plugins", "add", ".pentect/plugins/badge")
	harness.Equal(t, unasked.Status, 125)
	harness.Equal(t, s.Feed(text, "mask").OK(t), text)

	for _, answer := range []struct {
		keys   string
		status int
	}{{"\r", 125}, {"y\r", 0}} {
		term := s.Terminal(s.Command(harness.Binary(), "plugins", "add", ".pentect/plugins/badge"))
		harness.Contains(t, term.Expect("[y/N] "), "badge", "BADGE_CODE", "sha256:", "64 MiB")
		term.Type(answer.keys)
		harness.Equal(t, term.Wait(), answer.status)
	}
	masked := s.OK("exec", "--", "cat", s.Write("text", text))
	harness.Contains(t, masked, "in <<BADGE_CODE_", ", not "+code)
	harness.Equal(t, s.Feed(masked, "mask").OK(t), masked)
	harness.Equal(t, s.Feed(masked, "resolve").OK(t), text)

	s.OK("plugins", "remove", "badge")
	harness.Equal(t, s.Feed("BADGE-0000-0019\n", "mask").OK(t), "BADGE-0000-0019\n")
}

func TestChangedFileNeedsANewApproval(t *testing.T) {
	s := example(t)
	for file, addition := range map[string]string{"plugin.toml": "# note\n", "badge.wasm": "\x00\x02\x01x"} {
		s.OK("plugins", "add", "--yes", ".pentect/plugins/badge")
		harness.Lacks(t, s.Feed(goodCode, "mask").OK(t), goodCode)
		path := ".pentect/plugins/badge/" + file
		s.Write(path, s.Read(path)+addition)
		s.Run("exec", "--", "touch", "ran").Refused(t, "badge", "changed")
		harness.Contains(t, s.OK("plugins", "list", "--json"), `"state":"changed"`)
	}
	harness.Equal(t, s.Exists("ran"), false)
}

func TestModuleThatReachesFurtherIsRefused(t *testing.T) {
	t.Parallel()
	for declarations, cause := range map[string]string{
		`(import "wasi_snapshot_preview1" "environ_get" (func (param i32 i32) (result i32)))`: "wasi_snapshot_preview1.environ_get",
		`(import "pentect" "other" (func))`:                                                   "pentect.other",
		`(import "env" "g" (global i32))`:                                                     "does not start",
		`(import "env" "m" (memory 1)) (export "memory" (memory 0))`:                          "does not start",
		`(memory (export "memory") 1025)`:                                                     "not valid",
		`(table 1 funcref)`:                                                                   "tables",
		`(table 1 100000000 funcref)`:                                                         "tables",
		`(func $spin (loop br 0)) (start $spin)`:                                              "does not start",
	} {
		t.Run(cause, func(t *testing.T) {
			s := custom(t, declarations, "")
			s.Run("plugins", "add", "--yes", "custom").Refused(t, cause)
			harness.Equal(t, s.OK("plugins", "list", "--json"), "[]\n")
		})
	}
}

func TestFailingPluginStopsTheOperationUnlessOptional(t *testing.T) {
	t.Parallel()
	for name, body := range map[string]string{
		"traps":    `unreachable`,
		"loops":    `(loop br 0)`,
		"recurses": `(call $scan (local.get 0) (local.get 1))`,
		"branches": `(if (i32.lt_u (local.get 0) (i32.const 60)) (then
			(call $scan (i32.add (local.get 0) (i32.const 1)) (local.get 1)) (call $scan (i32.add (local.get 0) (i32.const 1)) (local.get 1))))`,
		"outgrows 64 MiB": `(if (i32.lt_s (memory.grow (i32.const 1024)) (i32.const 0)) (then unreachable))`,
		"past the end":    `(call $report (i32.const 0) (i32.add (local.get 1) (i32.const 1)) (i32.const 0))`,
		"backwards":       `(call $report (i32.const 2) (i32.const 1) (i32.const 0))`,
		"unknown label":   `(call $report (i32.const 0) (i32.const 1) (i32.const 1))`,
	} {
		t.Run(name, func(t *testing.T) {
			s, value := custom(t, "", body), harness.Token()
			handle, broker := s.Set("TOKEN", value), s.BrokerPID()
			s.OK("plugins", "add", "--yes", "custom")
			s.Run("exec", "--", "sh", "-c", "echo first; exec sleep 600").Refused(t, "plugin custom failed")

			s.OK("plugins", "add", "--yes", "--optional", "custom")
			skipped := s.Feed("a "+value+"\nb\n", "mask")
			harness.Equal(t, skipped.OK(t), "a "+handle+"\nb\n")
			harness.Equal(t, strings.Count(skipped.Stderr, "custom is skipped"), 1)
			harness.Equal(t, s.BrokerPID(), broker)
		})
	}
}

func TestPluginCannotShrinkAFinding(t *testing.T) {
	s, value := custom(t, "", `(call $report (i32.const 12) (i32.const 20) (i32.const 0))`), harness.Token()
	s.OK("plugins", "add", "--yes", "custom")
	masked := s.Feed("password="+value+"\n", "mask").OK(t)
	harness.Contains(t, masked, "password=<<PASSWORD_")
	harness.Lacks(t, masked, value[:3], value[27:])
}
