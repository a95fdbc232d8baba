package detect

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestExtraPatterns(t *testing.T) {
	d := newDetector(t, Options{Extra: []Pattern{
		{"ticket", `ACME-[0-9]{6}`}, {"BADGE", `badge (?:no\.? )?(\d+)`}, {"HOST", `\b[a-z0-9]+\.corp\.internal`},
		{"CODE", `^[A-Z]{2}\d{4}$`}, {"BLOCK", `(?s)<vault>.*?</vault>`}, {"NAME", `Ünï\w+`},
	}})
	expect(t, d, Hint{}, "a «ACME-123456»7 ACME-12", "badge no. «42»!", "ssh «db7.corp.internal»:22", "«AB1234»\r\nx AB1234\n«CD5678»",
		"«<vault>\n1\n2\n</vault>» <vault>", "«Ünïcode» text")
	if found := scan(d, Hint{}, "ACME-123456"); found[0].Label != "TICKET" {
		t.Errorf("label %s", found[0].Label)
	}
	for _, text := range []string{"Continue? ", "ACME-123456\n", "badge 42 ok\n"} {
		if held := heldAfter(d, text); held != "" {
			t.Errorf("%q: %q is held", text, held)
		}
	}
}

func TestExtraPatternsAgreeWithRegexp(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for _, pattern := range []string{
		`ab+c`, `[ab]{2,5}1c`, `(?i)a?b?C1`, `\b[a-c]+\b`, `(?:ab|c1)+-`, `a.*?1`, `[^ \n]{1,9}-1-`, `c\s+(\d+)`, `(a+)-|(b+)1`, `(?m)^a\w*$`, `a{2}b{0,3}c?`, `é+a`, `[a-c]*1{3}`,
	} {
		d, re := newDetector(t, Options{Extra: []Pattern{{"X", pattern}}}), regexp.MustCompile(pattern)
		for range 300 {
			var text string
			for range r.IntN(60) {
				text += string([]rune("aaabbcc11- \né")[r.IntN(13)])
			}
			var want []Finding
			for _, m := range re.FindAllStringSubmatchIndex(text, -1) {
				for len(m) > 2 && (m[0] < 0 || len(m) == 2*re.NumSubexp()+2) {
					m = m[2:]
				}
				want = append(want, Finding{Start: m[0], End: m[1]})
			}
			if got := marked(text, scanCut(d, Hint{}, text, oneByte)); got != marked(text, want) {
				t.Fatalf("%s\n got %q\nwant %q", pattern, got, marked(text, want))
			}
			checkCuts(t, d, Hint{}, text, oneByte)
		}
	}
}

func TestAllow(t *testing.T) {
	d := newDetector(t, Options{Allow: []string{`^demo[0-9]+$`}})
	expect(t, d, Hint{}, "password=demo123 password=«demo123x»")
}

func writeRules(t *testing.T, content string) string {
	path := filepath.Join(t.TempDir(), "rules.toml")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRuleFile(t *testing.T) {
	rules := "\ufeff" + strings.ReplaceAll(`title = "ours"
[allowlist]
regexes = ['^0+1234567$']
[[rules]]
id = "widget-code"
regex = '''(?i)[\w.-]{0,50}?(?:widget)(?:[ \t\w.-]{0,20})[\s'"]{0,3}(=|:)[\s'"]{0,5}([a-z0-9]{10})(?:[\s'";]|$)'''
secretGroup = 2
entropy = 2
keywords = ["Widget"]
  [[rules.allowlists]]
  stopwords = ["SKIP"]
  [[rules.allowlists]]
  regexTarget = "line"
  regexes = ['# public$']
[[rules]]
id = "gadget"
regex = '''\b[0-9]{7}\b'''
keywords = ["gadget"]
[[rules]]
id = "gizmo"
regex = '''[a-z]{3,9}[.][a-z]{9}|[a-z]{8}[0-9]'''
keywords = ["gizmo"]
[[rules]]
id = "only-conf"
path = '''\.conf$'''
regex = '''zz[0-9]+'''
[[rules]]
id = "by-name"
path = '''\.p12$'''
`, "\n", "\r\n")
	d := newDetector(t, Options{RuleFiles: []string{writeRules(t, rules)}})
	expect(t, d, Hint{}, "MY_WIDGET_ID = '«a1b2c3d4e5»'\n", "widget=aaaaaaaaab", "widget=skip123456", "widget=0001234567",
		"widget=a1b2c3d4e5 # public\n", "1234567", "Gadget «1234567»", "zz12", "abcdefgh1", "gizmo: x «abcdefgh1»\n", "«abc.gizmodefg»")
	expect(t, d, Hint{FileName: "a.conf"}, "«zz12»")
	if found := scan(d, Hint{}, "widget=a1b2c3d4e5"); found[0].Label != "WIDGET_CODE" {
		t.Errorf("label %s", found[0].Label)
	}
}

func TestRuleFileAllowsPaths(t *testing.T) {
	d := newDetector(t, Options{RuleFiles: []string{writeRules(t, `
[[rules]]
id = "code"
regex = 'zz[0-9]+'
[[allowlists]]
paths = ['(^|/)fixtures/', '^$']
[[allowlists]]
condition = "AND"
paths = ['\.md$']
regexes = ['zz0']
`)}})
	expect(t, d, Hint{}, "«zz12» «zz0»")
	expect(t, d, Hint{FileName: "a/fixtures/b"}, "zz12")
	expect(t, d, Hint{FileName: "a.md"}, "«zz12» zz0")
}

func TestExtendIsReported(t *testing.T) {
	for _, extend := range []string{"useDefault = true", "path = 'base.toml'"} {
		d, warnings := New(Options{RuleFiles: []string{writeRules(t, "[extend]\n"+extend+"\n[[rules]]\nid = 'a'\nregex = 'zz[0-9]'\n")}})
		if len(warnings) != 1 || !strings.Contains(warnings[0], "[extend]") {
			t.Errorf("%s: %q", extend, warnings)
		}
		expect(t, d, Hint{}, "«zz1»")
	}
}

func TestBadRulesAreDroppedByName(t *testing.T) {
	d, warnings := New(Options{
		Extra: []Pattern{{"BROKEN", `hush(`}, {"EMPTY", `a*`}, {"GOOD", `good\d`}},
		Allow: []string{`hush[`},
		RuleFiles: []string{
			writeRules(t, "[[rules]]\nid = 'lookahead'\nregex = 'hush(?=b)'\n[[rules]]\nid = 'fine'\nregex = 'fine\\d'\n"),
			writeRules(t, "\n\nhush = "), filepath.Join(t.TempDir(), "absent.toml"),
		},
	})
	wanted := []string{"BROKEN", "EMPTY", "lookahead", "line 3", "absent.toml", "allow pattern 1"}
	if len(warnings) != len(wanted) {
		t.Fatalf("warnings: %q", warnings)
	}
	for i, want := range wanted {
		if !strings.Contains(warnings[i], want) || strings.Contains(warnings[i], "hush") {
			t.Errorf("warning %q should name %s, and not quote the pattern", warnings[i], want)
		}
	}
	expect(t, d, Hint{}, "«good1» «fine2»")
}
