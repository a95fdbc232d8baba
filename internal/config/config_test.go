package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

const weakest = `
[handles]
scope = "device"
[session]
idle = "2d"
[files]
remember = true
[redaction]
mode = "off"
pii = false
allow = [".*"]
[output]
restore = true
[compatibility]
unknown_formats = "ignore"
[image]
ocr = "off"
unscanned = "allow"
[ask]
tunnel = "cloudflared"
`

const strictest = `
handles.scope = "session"
session.idle = "5m"
files.remember = false
redaction = { mode = "redact", pii = true }
output.restore = false
compatibility.unknown_formats = "error"
image = { ocr = "on", unscanned = "block" }
ask.tunnel = "off"
`

var strict = Config{
	Scope: ScopeSession, Idle: 5 * time.Minute, Redaction: Redaction{Mode: ModeRedact, PII: true},
	UnknownFormats: UnknownError, OCR: OCROn, UnscannedImages: UnscannedBlock, Tunnel: TunnelOff,
}

func load(t *testing.T, user, project string) (Config, []string, error) {
	t.Helper()
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	for path, text := range map[string]string{FileName: user, "project/.pentect/" + FileName: project, "project/rules.toml": ""} {
		path = filepath.Join(dir, path)
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(dir, filepath.Join(dir, "project"))
}

func TestProjectCannotWeaken(t *testing.T) {
	got, warnings, err := load(t, strictest, weakest)
	if err != nil || !reflect.DeepEqual(got, strict) || len(warnings) != 11 {
		t.Errorf("got %+v, %q, %v", got, warnings, err)
	}
}

func TestProjectCanTighten(t *testing.T) {
	got, warnings, err := load(t, weakest, strings.Replace(strictest, `, unscanned = "block"`, "", 1))
	want := strict
	want.Redaction.Allow, want.UnscannedImages = []string{".*"}, UnscannedAllow
	if err != nil || !reflect.DeepEqual(got, want) || len(warnings) != 0 {
		t.Errorf("got %+v, %q, %v", got, warnings, err)
	}
}

func TestProjectRuleFilesStayInside(t *testing.T) {
	got, warnings, err := load(t, "", `redaction.rule_files = ["rules.toml", "../../config.toml"]`)
	if err != nil || len(got.Redaction.RuleFiles) != 1 || len(warnings) != 1 {
		t.Errorf("got %+v, %q, %v", got, warnings, err)
	}
}

func TestAsSavedOnWindows(t *testing.T) {
	saved := "\ufeff" + strings.NewReplacer("\n", "\r\n", `"session"`, `"Session"`, "files", "Files").Replace(strictest)
	if got, _, err := load(t, saved, ""); err != nil || !reflect.DeepEqual(got, strict) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestErrorsNameTheFile(t *testing.T) {
	for text, want := range map[string]string{
		"[session]\n\nidel = '1h'":            `line 3: unknown key "session.idel"`,
		"\n[sesion]\nidle = '1h'":             `line 2: unknown key "sesion`,
		"[session]\nidle = 'soon'":            "line 2: expected a positive duration",
		"[session]\nidle = 5":                 "expected a positive duration",
		"[redaction]\npii = 'yes'":            "line 2: expected true or false",
		"[redaction]\nallow = 'x'":            "line 2: expected a list",
		"[redaction]\nmode = true":            "line 2: the value is of the wrong type",
		"[redaction]\nmode = warn":            "line 2: expected a value",
		"[redaction]\nextra_patterns = ['x']": "line 2: expected a list, as in [{ label",
		"[redaction]\nmode = 'max'":           `redaction.mode must be one of ["off" "warn" "redact"]`,
		"[redaction":                          "line 1: ",
	} {
		if _, _, err := load(t, text, ""); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), FileName) {
			t.Errorf("%q gave %v, want %q", text, err, want)
		}
	}
}

func TestVariablesForceTheMode(t *testing.T) {
	t.Setenv("PENTECT_NO_OUTPUT_SCAN", "1")
	if got, _, _ := load(t, "", ""); got.Redaction.Mode != ModeOff {
		t.Errorf("mode = %s", got.Redaction.Mode)
	}
	t.Setenv("PENTECT_REDACT_OUTPUT", "1")
	if got, _, _ := load(t, weakest, ""); got.Redaction.Mode != ModeRedact {
		t.Errorf("mode = %s", got.Redaction.Mode)
	}
}
